/*
 * A session's work on one repository, in a form that another clone can take: ref moves, a pack of
 * what they lead to, and the edits to the index.
 */
#pragma once

#include "git/work.h"

struct git_transfer {
	char *dir; /* the git directory, relative to the workspace; empty for the workspace's own */
	struct checkout before, after;
	struct git_moves moves; /* to object ids or to nothing; without HEAD */
};

/* These may be empty. */
enum git_load {
	LOAD_PACK,
	LOAD_INDEX, /* input for git update-index -z --index-info */
	LOAD_COUNT
};

/* Gives 1, or 0 if the session did nothing there that can be carried. */
MUST_CHECK int git_transfer_make(struct git_transfer *transfer, struct bytes loads[LOAD_COUNT],
				 const struct session *session, size_t repository,
				 struct strings *notices, struct error *err);
/*
 * Does the same work in a new session, which must be settled next. Git does it in a sandbox, so
 * that the result is no more trusted than an agent's. A load that is empty has the descriptor -1.
 */
MUST_CHECK int git_transfer_replay(const struct git_transfer *transfer, const int loads[LOAD_COUNT],
				   const struct session *session, struct strings *notices,
				   struct error *err);
void git_transfer_cleanup(struct git_transfer *transfer);
/* How users know a repository. */
const char *git_transfer_name(const struct git_transfer *transfer);
