/*
 * A table of the review's with a row of texts for each change, stored by path. It has one more row,
 * after those, for git's history. An empty row is not stored.
 */
#pragma once

#include "changes/changes.h"

struct ledger_row {
	struct strings fields;
	bool is_unsaved;
};

struct ledger {
	const struct changes *changes;
	const char *name;
	struct ledger_row *rows;
	size_t count;
	struct strings gone; /* sorted: stored paths that were no changes at the opening */
	bool is_unsaved;
};

/* If it fails, the ledger is empty, and can be used all the same. */
MUST_CHECK int ledger_open(struct ledger *ledger, const struct changes *changes, const char *name,
			   struct error *err);
/* fields ends with NULL, or is NULL. */
void ledger_set(struct ledger *ledger, size_t row, const char *const *fields);
/* Stores the rows that were set, and keeps what another review has stored for the others. */
MUST_CHECK int ledger_save(struct ledger *ledger, struct error *err);
/* Adds one field of each row as it is stored now. */
MUST_CHECK int ledger_list_stored(const struct ledger *ledger, size_t field, struct strings *values,
				  struct error *err);
void ledger_cleanup(struct ledger *ledger);
