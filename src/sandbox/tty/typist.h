/*
 * Types a prompt into the sandbox's terminal for a caller outside, if an agent is reading there.
 * The socket lies in the session's directory, and a caller shows the pass of exec/socket.h.
 */
#pragma once

#include "base/error.h"
#include "sandbox/tty/terminal.h"

#define TYPIST_SOCKET "prompts"

struct typist_setup {
	int dir; /* for the socket */
	bool (*is_agent)(const struct strings *argv);
	const char *first_prompt; /* unless NULL, it is typed as soon as the agent takes it */
	bool *was_typed;	  /* is set then */
	/* Whether the agent has read the conversation that first_prompt is to follow. */
	bool (*has_resumed)(const void *context);
	const void *context;
};

struct typist {
	const struct typist_setup *setup;
	int listener, caller;
	bool is_first; /* it is at work on first_prompt, for no caller */
	size_t step;
	size_t probes;	    /* typed, and not yet rubbed out */
	int64_t began;	    /* monotonic */
	int64_t deadline;   /* monotonic: of the step's wait; 0 while its keys are being written */
	struct bytes paste; /* empty until the caller has sent the text */
	struct bytes keys;  /* of the step */
	size_t written;
};

#define TYPIST_INIT ((struct typist){.listener = -1, .caller = -1})

MUST_CHECK int typist_listen(struct typist *typist, const struct typist_setup *setup,
			     struct error *err);
/* Says what to wait for, and gives the timeout for poll. */
int typist_prepare(const struct typist *typist, struct pollfd *fd);
void typist_work(struct typist *typist, struct terminal *terminal, const struct pollfd *fd);
void typist_cleanup(struct typist *typist);

/* The caller's side. text has no control characters but newlines and tabs. */
MUST_CHECK int typist_call(int dir, const char *text, struct error *err);
