/*
 * A whole commit moves a large new directory of build output or packages out of the session by one
 * rename, where it would otherwise copy each file. An undo moves it back.
 *
 * Each entry still has its step: the directory's is STEP_MOVED, and those of all that is in it
 * follow in tree order as STEP_CARRIED. The directory's place in the upper layer serves as its
 * slot. A rename leaves the ctimes inside alone, so they tell whether the host has touched
 * anything.
 *
 * The session has no other copy, and a file that the host overwrites is gone. That is why sources,
 * repositories and databases are never moved.
 */
#pragma once

#include "commit/staging.h"

/* choose.c: flags the directories to move, once staging has set the times of all sources. */
MUST_CHECK int move_choose(struct transaction *commit, const struct staging *staging,
			   struct error *err);
/* Has a commit copy after all in each layer whose slots are nearby, which no rename reaches. */
void move_cancel_nearby(struct transaction *commit);

/* How many steps belong to a STEP_MOVED one, itself included. */
size_t move_step_count(const struct transaction *transaction, const struct step *top);
/* The directory of the session's that holds the step's path, as fs_open_dir gives it. */
int move_open_upper_parent(const struct transaction *transaction, const struct step *top);
/*
 * Whether one side has the directories that the steps describe, with just as many entries. It is
 * for a caller that has looked at the files. Gives 1 or 0; or -1, and sets errno.
 */
MUST_CHECK int move_has_nothing_else(struct transaction *transaction, const struct step *top,
				     enum side side);
/* dir is the host's directory that holds the step's path. */
MUST_CHECK int move_apply(struct transaction *transaction, const struct step *top, int dir,
			  struct error *err);
/* Here dir may be FS_ABSENT. What cannot go back whole stays whole, with a notice. Gives 0; or -1,
 * and sets errno. */
MUST_CHECK int move_revert(struct transaction *transaction, const struct step *top, int dir);
