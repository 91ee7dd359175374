/*
 * An agent may keep its MCP servers in one JSON file with counters that change at every start, and
 * with other projects' entries. Only the servers are work. While the command runs, the session's
 * copy is the agent's own; afterwards it is the file as it was, with the command's changes to the
 * user's and this project's servers. The rest is put aside for the next run.
 */
#pragma once

#include "session/session.h"

#define SERVERS_GIVEN_FILE "servers-given"

enum {
	SERVERS_PROJECT_LIMIT =
		100 /* of the workspace's directories; each costs a pass over the text */
};

/* Before a run, once the session has its copy of path, and before anything alters that. */
MUST_CHECK int servers_begin(const struct session *session, const char *path, bool is_resumed,
			     struct error *err);
/* After it, before anything reads its layers. It can be repeated. */
MUST_CHECK int servers_settle(const struct session *session, struct error *err);

/* What a running session's copy was made from. */
struct servers_given {
	char *path; /* NULL if the run has no such file */
	struct entry entry;
	struct bytes text;
};

MUST_CHECK int servers_load(struct servers_given *given, const struct session *session,
			    struct error *err);
/* Adds what the file will be after the run, if the command's copy is own now. */
void servers_foresee(const struct layout *layout, const struct servers_given *given,
		     const struct bytes *own, struct bytes *out);
void servers_given_cleanup(struct servers_given *given);

/* servers_text.c */

/* Does to target's servers what was done from before to after. Gives false at a conflict. */
MUST_CHECK bool servers_carry(const struct layout *layout, const struct bytes *before,
			      const struct bytes *after, struct bytes *target);
/* Whether servers_carry made one of the two from the other. */
bool servers_are_all_that_differs(const struct layout *layout, const struct bytes *a,
				  const struct bytes *b);
/* Whether it holds a JSON object to its end. */
bool servers_text_is_whole(const struct bytes *text);
