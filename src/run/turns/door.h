/*
 * The one way by which an agent's hooks reach the outside. A hook says that a turn begins, that the
 * agent works, or that it waits. All that it can get is a checkpoint, and the news of a rewind.
 */
#pragma once

#include "run/helpers.h"

/* In the session's directory, and shown inside at TURN_SOCKET_INSIDE. */
#define TURN_SOCKET "turns"
#define TURN_SOCKET_INSIDE "/run/ephemeral-turns/socket"

/* A request is one of these letters, and for a new turn its prompt. */
enum turn_event {
	TURN_BEGINS = 'b',
	TURN_WORKS = 'w',
	TURN_WAITS = 'e'
};

/* The answer is the news for the agent, a NUL, and why no checkpoint was made. Both may be empty.
 */
enum {
	TURN_ANSWER_LIMIT = 16 << 10
};

/* Starts its helper, and adds the files that set the hooks up; unless the run has no use for it. */
MUST_CHECK int door_open(struct helpers *helpers, const struct launch *launch, int alive,
			 struct error *err);
/* Stops the helper, with a notice of the checkpoints that failed. */
void door_close(struct helpers *helpers, const struct session *session);

/* call.c: what a hook runs inside. event is a word of agents/turn_hooks.h. It never fails. */
void door_call(const char *event);
