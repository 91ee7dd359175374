/* Moves the host's refs, through git. */
#pragma once

#include "git/work.h"

/* Makes each move, provided that its ref still has the old value. */
MUST_CHECK int git_update_apply(const struct repository *repository, const struct git_moves *moves,
				const char *reason, struct error *err);
/* Takes back those of the moves that were made, and leaves any other value alone. */
MUST_CHECK int git_update_revert(const struct repository *repository, const struct git_moves *moves,
				 struct error *err);
/* Removes the locks that a git of ours, killed after since, left on these refs. */
void git_update_clear_locks(const struct repository *repository, const struct git_moves *moves,
			    int64_t since);
/* Adds one move, to an object id or to nothing, as "git update-ref -z --stdin" takes it. */
void git_update_add_instruction(struct bytes *input, const struct git_move *move);
/* What root has written to another user's refs and reflogs since then becomes that user's. */
void git_update_hand_over(const struct repository *repository, int64_t since);
