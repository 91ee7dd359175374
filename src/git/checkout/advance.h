/*
 * Moves the session's own refs, HEAD and index for a reason that is no work of the session's. Each
 * move is made by git, under git's locks, and is then made in the start too; see git/refs/start.h.
 */
#pragma once

#include "git/work.h"

/* The three states of one repository, and how to reach the session's. */
struct advance {
	const struct session *session;
	size_t repository;
	enum git_view view; /* VIEW_WRITABLE or VIEW_RUNNING */
	struct git_state start, own, host;
};

/* Reads the states. */
MUST_CHECK int advance_begin(struct advance *advance, struct error *err);
void advance_cleanup(struct advance *advance);

/* The refs that the session has not moved follow the host, but for the branches that it is on. */
MUST_CHECK int advance_refs(const struct advance *advance, struct error *err);
/* HEAD's commit and the index become the host's. Gives 0 if the session has just changed them,
 * else 1. */
MUST_CHECK int advance_checkout(const struct advance *advance, struct error *err);

/* Between runs: makes the moves that "commit --branch" owes; see struct git_work. */
MUST_CHECK int advance_to_branch(const struct session *session, size_t repository,
				 const struct git_work *work, struct error *err);
/* Between runs, once its git work was committed or discarded: what the session has is its start. */
MUST_CHECK int advance_start(const struct session *session, size_t repository, struct error *err);
