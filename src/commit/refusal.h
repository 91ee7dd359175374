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

/* Refuses, since the session's commits hold versions of these paths that are not taken. */
MUST_CHECK int refusal_of_rejected(const struct changes *changes, const struct strings *paths,
				   const struct commit_request *request, struct error *err);
/* Refuses, since a branch would hold the user's own edits to these paths. */
MUST_CHECK int refusal_of_users_edits(const struct changes *changes, const struct strings *paths,
				      bool only_in_commits, const struct commit_request *request,
				      struct error *err);
/* Refuses, since the session's commits have changed these sensitive paths on their way. */
MUST_CHECK int refusal_of_sensitive_history(const struct changes *changes,
					    const struct strings *paths,
					    const struct commit_request *request,
					    struct error *err);
