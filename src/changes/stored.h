/*
 * A change set whose new versions lie in one directory, each under the name change.stored_as,
 * rather than in a session's layers. An undo is one: its new versions are those that the commit
 * replaced. The caller adds the changes; they are then merged and planned like any others.
 */
#pragma once

#include "baseline/baseline.h"
#include "changes/changes.h"

/* dir is borrowed. */
MUST_CHECK int stored_begin(struct changes *changes, const struct session *session, int dir,
			    struct error *err);
/* Adds a change that has no sides yet. Pointers to earlier changes are then void. */
struct change *stored_add(struct changes *changes, const char *path, int layer);
void stored_sort(struct changes *changes);
/* Makes sure that changes_root can be used for the layer. */
MUST_CHECK int stored_open_layer(struct changes *changes, int layer, struct error *err);
/* Asks git what it ignores, and puts each ignored directory with a conflict on hold. */
MUST_CHECK int stored_settle_ignored(struct changes *changes, struct error *err);
/* Adds to text what the session's store of texts has for base. Gives whether it has anything. */
bool stored_find_text(struct changes *changes, const struct base *base, struct bytes *text);
/* Settles the change's conflict, if its two sides can be merged. */
void stored_merge(struct changes *changes, struct change *change, uint32_t base_mode,
		  const struct bytes *base_text);
