/* Puts the workspace's part of a change set into portable terms. */
#pragma once

#include "snapshot/item.h"
#include "baseline/texts.h"

struct gathering {
	const struct changes *changes;
	struct baseline baseline;
	struct texts texts;
	struct cursor cursors[2]; /* by enum side */
};

/*
 * Fills list, and adds a sentence to notices for what it leaves out. The caller holds the session's
 * lock until it has read all that it wants through gathering, which it then cleans up.
 */
MUST_CHECK int gather_changes(struct gathering *gathering, const struct changes *changes,
			      struct portables *list, struct strings *notices, struct error *err);
/* Opens the new side of a regular file. */
MUST_CHECK int gather_open(struct gathering *gathering, const struct portable *item,
			   struct error *err);
MUST_CHECK int gather_read_link(struct gathering *gathering, const struct portable *item,
				struct bytes *target, struct error *err);
/* The base's bytes, for an item with has_text. */
MUST_CHECK int gather_read_text(struct gathering *gathering, const struct portable *item,
				struct bytes *text, struct error *err);
void gathering_cleanup(struct gathering *gathering);

#define GATHERING_INIT ((struct gathering){.cursors = {CURSOR_AT(-1), CURSOR_AT(-1)}})
