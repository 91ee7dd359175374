/* Finds renames, at a bounded cost. What it does not find stays a deletion and an addition. */
#pragma once

#include "changes/renames/deltas.h"

/* Gives each addition that is a rename its old side, and leaves the deletion with no side. */
void renames_pair(struct deltas *deltas);
/* Goes on with the files that renames_pair passed over, or found too large to read. */
void renames_pair_unshown(struct deltas *deltas);

enum {
	RENAME_SIZE_LIMIT = 32 << 20 /* a larger file is not read */
};

/* For the steps of that: whether it is a plain deletion or addition that has no partner yet. */
bool renames_is_open(const struct deltas *deltas, const struct delta *delta);
void renames_join(const struct deltas *deltas, struct delta *deletion, struct delta *addition,
		  int similarity);
/* edited.c: pairs files whose content is alike. */
void renames_pair_edited(struct deltas *deltas);
/* dirs.c: pairs the directories whose files were renamed together. */
void renames_pair_directories(struct deltas *deltas);
