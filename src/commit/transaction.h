/*
 * Carries out a transaction so that a crash or a failure at any point leaves the host wholly old or
 * wholly new, at the latest after the next command:
 *
 *   1. a mark in the store's pending directory tells the next command to look
 *   2. the new versions are staged in their slots, and made durable
 *   3. the journal is written
 *   4. each slot is swapped with its place on the host, then the refs move
 *   5. the journal is renamed: before this a crash rolls back, after it the work is finished
 *   6. the session is brought up to date, and the mark is removed
 *
 * A mark is a link named after its session, to the transaction's directory.
 */
#pragma once

#include "commit/journal.h"
#include "commit/slots_fill.h"

/*
 * Gives a descriptor that holds the lock; how is as for flock. The git that moves refs inherits it:
 * if that outlives us, the next command waits for it.
 */
int transaction_lock(const struct session *session, int how);
/* Adds the step that takes git's lock on the index; it refuses if somebody has it. */
MUST_CHECK int transaction_lock_index(struct transaction *transaction, size_t repository,
				      struct error *err);
MUST_CHECK int transaction_run(struct transaction *transaction, stage_function *stage,
			       void *context, struct error *err);

/* steps.c */
/* The refusals for a path that has just changed, and for one that is open for writing. Give -1. */
int steps_refuse_changed(const struct step *step, struct error *err);
int steps_refuse_writer(const struct step *step, struct error *err);
/* Refuses if a program has a file open whose writes would be lost, once that is replaced. */
MUST_CHECK int steps_check_writers(struct transaction *transaction, struct error *err);
MUST_CHECK int steps_apply(struct transaction *transaction, struct error *err);
/* Gives 1 if the host has since changed a path, so that its old version is still in the slot. */
MUST_CHECK int steps_revert(struct transaction *transaction, struct error *err);
MUST_CHECK int steps_release_locks(struct transaction *transaction, struct error *err);

/* update_baseline.c: the baseline follows what ephemeral itself did to the host. */
MUST_CHECK int update_baseline_after_commit(struct transaction *transaction, struct error *err);
MUST_CHECK int update_baseline_after_undo(struct transaction *transaction, struct error *err);
MUST_CHECK int update_baseline_after_rollback(struct transaction *transaction, struct error *err);
