/*
 * Tidies the upper directories by the findings of a walk. Opaque marks become whiteouts, so that
 * each deletion can be taken back alone, and entries that change nothing go.
 */
#pragma once

#include "baseline/deferred.h"
#include "changes/walk/walk.h"

struct tidy_list {
	struct tidy_step *items;
	size_t count, capacity;
};

void tidy_list_hear(struct tidy_list *list, const struct node *node, enum finding finding);
/* Once the walk is over. It is safe to stop at any point. */
MUST_CHECK int tidy_list_apply(const struct tidy_list *list, const struct changes *changes,
			       struct error *err);
/* For a moment: notes what its running session's layers still need, if it is committed from. */
void tidy_defer(struct deferred *deferred, const struct node *node, enum finding finding);
void tidy_list_cleanup(struct tidy_list *list);
