/* What changed in the workspace from each checkpoint to the next, in a few numbers. */
#pragma once

#include "checkpoint/record.h"
#include "review/figures.h"

struct turn_step {
	const struct checkpoint *checkpoint; /* at its end; NULL for the session as it is now */
	bool is_taken_back;		     /* what followed that checkpoint */
	bool moves_refs;
	struct figures figures; /* only the files and the lines */
};

struct turn_steps {
	struct turn_step *items;
	size_t count, capacity;
	struct checkpoints checkpoints;
};

/*
 * A session that is held has no last step. One that cannot be worked out has no figures, and gets a
 * notice. The caller has the owner's rights.
 */
MUST_CHECK int turn_steps_read(struct turn_steps *steps, const struct session *session,
			       struct error *err);
void turn_steps_cleanup(struct turn_steps *steps);
