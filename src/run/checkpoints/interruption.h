/*
 * A mounted upper layer cannot be changed from behind. So a rewind asks the run to end its agent.
 * The run settles the session and lets go of it, the caller rewinds, and the run then goes on with
 * the conversation. It does so too if the caller fails or is killed.
 */
#pragma once

#include "session/session.h"

struct interruption {
	int listener, caller;
	bool is_asked; /* for the latest run */
};

#define INTERRUPTION_INIT ((struct interruption){.listener = -1, .caller = -1})

/* The run's side. */
MUST_CHECK int interruption_listen(struct interruption *interruption, const struct session *session,
				   struct error *err);
/* Once the listener is readable. Gives whether the command is to end. */
bool interruption_accept(struct interruption *interruption);
void interruption_stop_listening(struct interruption *interruption, const struct session *session);
/* With the session unlocked: waits until the caller is done with it. */
void interruption_give_way(const struct interruption *interruption);
/* Tells the caller that the next run has begun. */
void interruption_release(struct interruption *interruption);
void interruption_cleanup(struct interruption *interruption);

/*
 * The caller's side. Gives 1 and sets *connection once the session is kept, or 0 if no agent's run
 * is there to ask.
 */
MUST_CHECK int interruption_ask(const struct session *session, int *connection, struct error *err);
/* With the session unlocked: lets the run go on, and waits until it has. */
void interruption_finish(int *connection);
