/* The owner and group of what a commit or an undo has staged. */
#pragma once

#include "commit/journal.h"

/*
 * Gives a staged entry the group of what it replaces, or the one that its directory hands down.
 * Gives -1 and sets errno.
 */
int stage_group(struct transaction *transaction, const struct step *step, int slots,
		const char *slot);
