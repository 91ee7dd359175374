/*
 * The state against which a session's work is read. It is the pin's, but for the refs that have
 * followed the host since: those moved in the session too, and are no work of its own.
 */
#pragma once

#include "git/state.h"

MUST_CHECK int start_read(struct git_state *state, const struct session *session, size_t repository,
			  struct error *err);
/* As a move's message: the branch has followed, and the start's checkout stays at the old value. */
#define START_STAYS "stays"
/* As that of a move of HEAD: "commit --branch" made that branch. */
#define START_OWN_BRANCH "branch"

/* Notes that the start now has the new values of these refs. */
MUST_CHECK int start_move(const struct session *session, size_t repository,
			  const struct git_moves *moves, struct error *err);
/* Whether it differs from the pin. A fault is noted. */
bool start_has_moved(const struct session *session, size_t repository);
/* Whether HEAD was moved so: 1 or 0. The session then stays there, wherever the host goes. */
MUST_CHECK int start_is_on_own_branch(const struct session *session, size_t repository,
				      struct error *err);
/* For a new pin. */
MUST_CHECK int start_forget(const struct session *session, size_t repository, struct error *err);
/* HEAD's value there, or NULL. Where refs are files, it runs no git. A fault is noted. */
char *start_find_head(const struct session *session, size_t repository);
