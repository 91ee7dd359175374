/* What JSON says of a session apart from its changes. It needs no libgit2, so the launcher can. */
#pragma once

#include "review/figures.h"

enum {
	JSON_FORMAT = 1
};

/* Adds the members with which the object of status --json starts. */
void session_json_add(struct bytes *out, const struct session *session, bool with_exit);
/* That whole object, for a session whose changes are not known. */
void session_json_without_changes(const struct session *session, struct bytes *out);
/* One object of list --json. */
void session_json_for_list(const struct session *session, const struct figures *figures,
			   const char *task, struct bytes *out);
