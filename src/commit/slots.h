/*
 * Where a transaction's slots are. A rename does not cross mounts, so for a layer that is not on
 * the store's they are in a hidden directory in the layer's root, until the transaction ends.
 */
#pragma once

#include "commit/journal.h"

enum {
	SLOT_NAME_SIZE = 24
};

#define SLOTS_DIR "slots"

const char *slot_name(const struct transaction *transaction, const struct step *step,
		      char name[SLOT_NAME_SIZE]);
/* Sets transaction->nearby. */
void slots_place(struct transaction *transaction, bool all_nearby);
char *slots_path(const struct transaction *transaction, const struct step *step);
/* The directory of the step's slot, borrowed. Gives -1 and sets errno. */
int slots_open(struct transaction *transaction, const struct step *step, bool create);
/* Makes what is staged durable. */
MUST_CHECK int slots_sync_staged(struct transaction *transaction, struct error *err);
/* Makes the swaps durable. */
MUST_CHECK int slots_sync_swapped(struct transaction *transaction, struct error *err);
/* Copies the nearby slots into the transaction's own directory, durably. */
MUST_CHECK int slots_bring_home(struct transaction *transaction, struct error *err);
MUST_CHECK int slots_remove_nearby(const struct session *session, struct error *err);
