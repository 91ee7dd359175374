/* The outside of "ephemeral exec": runs a further command in a sandbox that is running. */
#pragma once

#include "base/error.h"
#include "sandbox/exec/request.h"

enum join_end {
	JOIN_TOO_LATE, /* the sandbox was ending, and the command has not run */
	JOIN_CUT_OFF,  /* the command has, but no status came */
	JOIN_ENDED
};

/*
 * Takes over *channel, which is from entrance_connect, and fills in the visit's manners. Gives an
 * enum join_end, or -1 as sandbox_run does.
 */
MUST_CHECK int join_run(int *channel, struct visit *visit, int *status, struct error *err);
