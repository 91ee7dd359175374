/* What run and resume share: one run of a command on a session's layers. */
#pragma once

#include "git/checkout/frozen.h"
#include "policy/policy.h"
#include "run/checkpoints/interruption.h"
#include "session/session.h"

struct launch {
	const struct settings *settings;
	struct session *session; /* locked */
	const struct policy *policy;
	bool is_resumed;
	bool follows_rewind;		/* which has ended the agent, and has made a checkpoint */
	const struct session *beneath;	/* for --throwaway: the session whose files show below */
	const struct frozen_base *from; /* for --from */
	struct interruption *interruption; /* NULL if no rewind may end the command */
	/* Set by launch_run. If nobody will look at the changes, nothing is done to find them. */
	bool is_reviewed;
};

/* Makes a new session for policy. */
MUST_CHECK int launch_create_session(struct session *session, const struct store *store,
				     const struct policy *policy, const char *name,
				     struct error *err);
/*
 * Runs the command and ends the session as the options say. It may become the second program. If a
 * rewind has asked for an interruption, it returns after that, with the session kept and unlocked.
 */
MUST_CHECK int launch_run(struct launch *launch, struct error *err);

/* Whether the command was ended for a rewind. */
bool launch_is_interrupted(const struct launch *launch);
