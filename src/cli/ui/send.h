/* Gives a session's agent its next prompt, from the review. */
#pragma once

#include "config/settings.h"
#include "session/session.h"

enum sent {
	SENT_TO_RUNNING,
	SENT_BY_RESUME /* the agent has ended again, and the session is kept */
};

/* Fails with the reason if the session has no agent that could take a prompt. */
MUST_CHECK int cli_can_send(const struct session *session, struct error *err);
/*
 * Types text into the terminal of a running session, or resumes a kept one with it on ours. Gives
 * an enum sent; on -1 the agent has not got it. The caller holds no lock, and has left the full
 * screen.
 */
MUST_CHECK int cli_send(const struct settings *settings, const struct session *session,
			const char *text, struct error *err);
