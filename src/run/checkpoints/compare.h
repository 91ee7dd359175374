/* Compares two states of sessions: checkpoints, or sessions as they are now. */
#pragma once

#include "changes/changes.h"

/* Both are of one workspace, and either may be a moment. The changes refer to both. The caller has
 * the owner's rights. */
MUST_CHECK int compare_states(struct changes *changes, const struct session *old,
			      const struct session *new, struct error *err);
/* The same for a reader, with what is sensitive marked. */
MUST_CHECK int compare_states_to_show(struct changes *changes, const struct session *old,
				      const struct session *new, struct error *err);
