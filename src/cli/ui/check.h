/* status --check: runs a command on top of one state of a session, and drops what it writes. */
#pragma once

#include "config/settings.h"
#include "review/lineup/lineup.h"

/* Fails for a state that has no copy to run on, so that no check begins in vain. */
MUST_CHECK int check_is_possible(const struct session *state, struct error *err);
/*
 * A running session is a moment by now. The command's output goes to standard error. It gives 0, or
 * 128+N if signal N has asked ephemeral to end.
 */
MUST_CHECK int check_run(struct check_outcome *result, const struct settings *settings,
			 const struct session *state, struct error *err);
