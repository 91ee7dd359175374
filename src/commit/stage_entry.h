/* Parts of staging that commit and undo share. They give -1 and set errno. */
#pragma once

#include "commit/journal.h"

/* Gives a staged entry the group of what it replaces, or the one that its directory hands down. */
int stage_group(struct transaction *transaction, const struct step *step, int slots,
		const char *slot);

/* Writes text to the slot, with entry's mode and the attributes of name in dir. */
int stage_text(const struct bytes *text, int dir, const char *name, int slots, const char *slot,
	       struct entry entry);
