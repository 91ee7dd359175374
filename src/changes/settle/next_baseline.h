/* The baseline that a settled session gets, built from the findings of a walk. */
#pragma once

#include "changes/walk/walk.h"

struct next_baseline {
	struct changes_state *state;
	struct bytes table;
	size_t hashed_bytes;
};

struct next_baseline next_baseline_begin(struct changes *changes);
void next_baseline_hear(struct next_baseline *next, const struct node *node, enum finding finding);
void next_baseline_cleanup(struct next_baseline *next);
