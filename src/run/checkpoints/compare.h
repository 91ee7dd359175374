/* Compares two states of sessions: checkpoints, or sessions as they are now. */
#pragma once

#include "changes/changes.h"

/* Either may be a moment. The changes refer to both. The caller has the owner's rights. */
MUST_CHECK int compare_states(struct changes *changes, const struct session *old,
			      const struct session *new, struct error *err);
