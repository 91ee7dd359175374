/*
 * Turns the agent's content into what git would store for it, or back, by the host's attributes and
 * the user's filters. A filter is given bytes that nobody has reviewed, so it runs in a sandbox.
 */
#pragma once

#include "session/session.h"

struct conversion {
	char *name; /* relative to the workspace, without a newline */
	struct bytes content;
};

struct conversions {
	struct conversion *items;
	size_t count, capacity;
};

enum conversion_goal {
	TO_BLOB,
	TO_WORK_TREE
};

/* Takes over content. */
void conversions_add(struct conversions *files, const char *name, struct bytes *content);
void conversions_cleanup(struct conversions *files);
/* Replaces the content of each file. */
MUST_CHECK int convert_through_filters(const struct session *session, struct conversions *files,
				       enum conversion_goal goal, struct error *err);

bool convert_has_crlf(const struct bytes *text);
/* Ends each line with CRLF, or with LF alone. */
void convert_endings(struct bytes *text, bool crlf);
