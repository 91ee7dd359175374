/* Makes a checkpoint of a session, whether that runs or is kept. */
#pragma once

#include "checkpoint/draft.h"

/*
 * The session is loaded, and locked unless it runs. This takes the owner's rights. It gives 1 and
 * sets *number, or 0 if the run has just ended.
 */
MUST_CHECK int take_checkpoint(struct session *session, enum checkpoint_kind kind,
			       const char *label, uint64_t *number, struct error *err);
/* A draft of the session as it is now, for showing. It needs no lock, and stops nothing. */
MUST_CHECK int take_glimpse(struct checkpoint_draft *draft, const struct session *session,
			    struct error *err);
/* Fails for a session in which a checkpoint would hold nothing, or could never be used. */
MUST_CHECK int take_check_possible(const struct session *session, struct error *err);
