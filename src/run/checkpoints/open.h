/* Opens a checkpoint as a moment: a settled session. The caller has the owner's rights. */
#pragma once

#include "checkpoint/restore.h"

enum opened_extent {
	OPENED_WHOLE,
	OPENED_FILES /* git's work is not read, which is quicker */
};

MUST_CHECK int open_restored(struct session *moment, const struct checkpoint_restoring *restoring,
			     enum opened_extent extent, struct error *err);
/*
 * By its number, which is 0 for the state before any work. restoring may name the other checkpoint
 * and an open store, or be NULL.
 */
MUST_CHECK int open_checkpoint(struct session *moment, const struct session *session,
			       uint64_t number, const struct checkpoint_restoring *restoring,
			       enum opened_extent extent, struct error *err);
/* Sets *number to the latest checkpoint that has changes to files, or to 0. */
MUST_CHECK int open_find_work(const struct session *session, uint64_t *number, struct error *err);
