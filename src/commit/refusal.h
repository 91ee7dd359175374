/* The questions that a commit must not leave open, and the commands that answer them. */
#pragma once

#include "commit/commit.h"

/* Each refuses if a change whose fate is FATE_WRITE needs an answer that request does not give. */
MUST_CHECK int refusal_for_conflicts(const struct commit_plan *plan,
				     const struct commit_request *request, struct error *err);
MUST_CHECK int refusal_for_sensitive(const struct commit_plan *plan,
				     const struct commit_request *request, struct error *err);

MUST_CHECK int refusal_for_rejected(const struct commit_plan *plan,
				    const struct commit_request *request, struct error *err);
