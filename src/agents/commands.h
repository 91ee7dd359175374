/* The command lines of the built-in agents: which word is the task, and how each one goes on. */
#pragma once

#include "base/text.h"

/* "claude" for /usr/bin/claude or claude.exe; NULL for a program that is no known agent. */
const char *command_agent(const char *program);
/* Whether a process with these arguments is an agent, or node running one. */
bool command_is_agent_process(const struct strings *argv);
/* The prompt among an agent's arguments; NULL if there is none, or for another command. */
char *command_task(const struct strings *argv);

struct continuation {
	const char *id;	    /* of the conversation; NULL starts a new one */
	const char *prompt; /* or NULL */
	bool has_terminal;
};

/*
 * Fills out with the agent's command that has the flags of argv, but neither its task nor its
 * choice of a conversation. A one-off run (-p, exec, run) stays one if there is a prompt, and
 * otherwise opens on the terminal. Without a terminal every run is one-off. Gives whether the
 * prompt is left out, and has to be typed.
 */
bool command_continue(const struct strings *argv, const struct continuation *continuation,
		      struct strings *out);
