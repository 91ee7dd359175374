/* Puts the new version of each step of a transaction in its slot. */
#pragma once

#include "commit/journal.h"

/* One step's slot, which is empty. */
struct slot {
	int dir;
	const char *name;
	struct cursor *cursor; /* of the calling thread, to reach the new version by */
};

/*
 * Fills one slot, or gives -1 and sets errno. It is not called for deletions, or STEP_IN_PLACE.
 * Two threads call it, so it must not note a failure. Only a step whose new version has several
 * names may rely on another's slot: such steps are staged first, and in their order.
 */
typedef int stage_function(const struct transaction *transaction, const struct step *step,
			   struct slot slot, const void *context);

/* Each step's new entry becomes that of its slot. */
MUST_CHECK int slots_fill(struct transaction *transaction, stage_function *stage,
			  const void *context, struct error *err);
