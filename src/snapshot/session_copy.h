/* Fills a moment from its running session. It needs the owner's rights. */
#pragma once

#include "changes/outside.h"
#include "snapshot/mirror.h"

enum copy_extent {
	COPY_REVIEWED, /* the workspace, and all else that a review would show */
	COPY_GIT       /* of the upper layers, only the repositories' own directories */
};

struct session_copy {
	const struct session *moment;
	enum copy_extent extent;
	struct outside outside;
	struct {
		struct mirror *items; /* one for each upper layer */
		size_t count, capacity;
	} uppers;
};

/* Adds the tables that belong to one state of the layers, by their names in a session. */
void session_copy_list_tables(struct strings *names);

struct session_copy session_copy_new(const struct session *moment, enum copy_extent extent);
/* A mirror_pass over all upper layers. */
MUST_CHECK int session_copy_pass(struct session_copy *copy, const struct strings *mapped,
				 struct error *err);
/* After the last pass: copies the record, the tables, the logs and the lower layers. */
MUST_CHECK int session_copy_finish(const struct session_copy *copy, struct error *err);
void session_copy_cleanup(struct session_copy *copy);
