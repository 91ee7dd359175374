/*
 * An undo is a commit in the other direction. Its change set has a change for each step of the
 * commit: the base is what the step wrote, and the new version is what the step left in its slot.
 * That set is merged, planned and written as any other.
 */
#pragma once

#include "changes/stored.h"
#include "commit/commit.h"
#include "commit/journal.h"

struct undo {
	struct transaction commit;
	int slots;		 /* the commit's */
	struct baseline written; /* if the commit was partial; see WRITTEN_FILE */
	struct changes changes;
	struct selection selection;
	bool *takes_head; /* for each of the repositories of changes: HEAD and the index go back too
			   */
	struct cursor host, upper;
};

/* changes.c */
MUST_CHECK int undo_find_changes(struct undo *undo, struct error *err);
/* The step that a change takes back. NULL for a directory that is only made again. */
const struct step *undo_step_of(const struct undo *undo, const struct change *change);
/* Whether the session still has what the step wrote, or a later version of its own. */
bool undo_session_has(struct undo *undo, const struct step *step);

/* moved.c: leaves the flags of a move only on the commit's steps whose files the session lacks. */
MUST_CHECK int undo_find_moved(struct undo *undo, struct error *err);
/* moved.c: holds each moved directory of which the host has only a part. */
void undo_hold_incomplete(struct undo *undo);
/* moved.c: leaves the flags only where transaction can move the directory back. It copies the
 * others. */
MUST_CHECK int undo_prepare_moved(struct undo *undo, struct transaction *transaction,
				  const struct commit_plan *plan, struct error *err);

/* git.c: adds the refs, and lets all of a repository conflict if any part of it does. */
MUST_CHECK int undo_add_git(struct undo *undo, struct error *err);
/* units.c: the same for each unit of files; see changes/units/unit_kinds.h. */
void undo_judge_units(struct undo *undo);

/*
 * rescue.c: copies each version that would have no other copy after the undo to a new
 * directory, which nothing expires. *dir stays NULL if there is none.
 */
MUST_CHECK int undo_rescue(struct undo *undo, const struct commit_plan *plan, bool is_partial,
			   char **dir, struct error *err);
