/* Puts the workspace's part of a change set into terms that hold on any machine. */
#pragma once

#include "baseline/baseline.h"
#include "baseline/texts.h"
#include "changes/selection.h"
#include "snapshot/item.h"

struct capture {
	const struct changes *changes;
	struct baseline baseline;
	struct texts texts;
	struct cursor cursors[2]; /* by enum side */
};

/*
 * Fills list with the selected changes, and adds a sentence to notices for what it leaves out. The
 * caller holds the session's lock until it has read all that it wants through capture, which it
 * then cleans up.
 */
MUST_CHECK int capture_changes(struct capture *capture, const struct selection *selection,
			       struct snapshot_items *list, struct strings *notices,
			       struct error *err);
/* Opens the new side of a regular file. */
MUST_CHECK int capture_open(struct capture *capture, const struct snapshot_item *item,
			    struct error *err);
MUST_CHECK int capture_read_link(struct capture *capture, const struct snapshot_item *item,
				 struct bytes *target, struct error *err);
/* The base's bytes, for an item with has_text. */
MUST_CHECK int capture_read_text(struct capture *capture, const struct snapshot_item *item,
				 struct bytes *text, struct error *err);
void capture_cleanup(struct capture *capture);

#define CAPTURE_INIT ((struct capture){.cursors = {CURSOR_AT(-1), CURSOR_AT(-1)}})
