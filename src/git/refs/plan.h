/*
 * The one rule for moving a ref: it moves only from the value that the move started at. A commit,
 * an undo and an import ask it of the host's refs, and a resume of the session's.
 */
#pragma once

#include "git/state.h"

enum ref_verdict {
	REF_FITS,
	REF_IS_MADE,   /* it has the new value already */
	REF_WAS_MOVED, /* it has a third value, or another ref is in the way of its name */
	REF_IS_BUSY,   /* it fits, but another worktree's index would not */
	REF_YIELDS,    /* as REF_WAS_MOVED, where the value that it has is as good */
};

struct ref_planner {
	const struct git_state *state; /* of the repository that is to take the moves */
	struct strings deleted;	       /* the names that the moves free; sorted */
};

struct ref_planner ref_planner_begin(const struct git_state *state, const struct git_moves *moves);
enum ref_verdict ref_planner_judge(const struct ref_planner *planner, const struct git_move *move);
void ref_planner_cleanup(struct ref_planner *planner);

/* Whether a repository has what a move leads to. */
bool ref_move_is_made(const struct git_move *move, const struct git_state *state);
/* A name below refs/ephemeral/ for a tip that cannot have its own: a free one, or one that has id.
 */
char *ref_name_aside(const struct git_state *state, const char *session, const char *name,
		     const char *id);
/* Adds the moves that lead from one state to another. */
void ref_find_moves(struct git_moves *moves, const struct git_state *before,
		    const struct git_state *after);
