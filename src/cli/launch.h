/* What run and resume share: one run of a command on a session's layers. */
#pragma once

#include "cli/cli.h"
#include "policy/policy.h"

struct launch {
	struct invocation *call; /* its session is locked */
	const struct policy *policy;
	bool is_resumed;
	const struct session *beneath; /* for --throwaway: the session whose files show below */
};

/* Makes call->session, a new one for policy. */
MUST_CHECK int launch_create_session(struct invocation *call, const struct policy *policy,
				     const char *name, struct error *err);
/* Runs the command and ends the session as the options say. It may become the second program. */
MUST_CHECK int launch_run(const struct launch *launch, struct error *err);
