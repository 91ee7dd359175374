/* The owner and group of what a commit or an undo has staged. */
#pragma once

#include "commit/journal.h"

/*
 * Gives a staged entry the group of what it replaces, or the one that its directory hands down.
 * Gives -1 and sets errno.
 */
int stage_group(const struct transaction *transaction, const struct step *step, int slots,
		const char *slot);
/* Whether a new entry at the step's path keeps the user's own owner and group. A fault is noted. */
bool stage_group_is_users(const struct transaction *transaction, const struct step *step);
