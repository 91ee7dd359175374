/*
 * The ssh server of one connection: OpenSSH's sshd, as a guest of the sandbox, on the standard
 * input and output that ssh gave us. It is as confined as the agent, and no more to be trusted.
 */
#pragma once

#include "sandbox/exec/request.h"
#include "session/session.h"

/* Fills in what the sandbox is to run. Fails, with the remedy, if it could not. */
MUST_CHECK int server_describe(struct exec_request *request, const struct session *session,
			       struct error *err);
