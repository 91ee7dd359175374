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
 * Takes over *channel, which is from socket_file_connect, and fills in the request's process state.
 * Gives an enum join_end, or -1 as sandbox_run does.
 */
MUST_CHECK int exec_client_run(int *channel, struct exec_request *exec_request, int *status,
			       struct error *err);

/* Runs a command of ephemeral's own on these descriptors, with no terminal. Gives its status. If
 * the run ended before the command could start, it fails with the code ECONNREFUSED. */
MUST_CHECK int exec_client_call(int channel, struct exec_request *exec_request, const int fds[3],
				struct error *err);
