/* Writes a checkpoint out into a new moment. It needs the owner's rights. */
#pragma once

#include "checkpoint/record.h"
#include "snapshot/tree_restore.h"

struct checkpoint_restoring {
	const struct checkpoint_store *store;
	struct checkpoint *checkpoint;
	bool is_without_work; /* only what lies below the upper layers, as for @0 */
	struct checkpoint *other;
	enum tree_other use_of_other;
};

/* The moment has the session's present record, and is to be settled if this gives 1. */
MUST_CHECK int checkpoint_restore(const struct checkpoint_restoring *restoring,
				  struct session *moment, struct error *err);
/* Adds the absolute paths of the bulk that the moment's checkpoint does not hold. */
MUST_CHECK int checkpoint_list_left_out(const struct session *moment, struct strings *paths,
					struct error *err);
