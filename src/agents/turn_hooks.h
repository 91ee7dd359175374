/*
 * How each agent is made to run a program of ours as a turn begins, while it works, and when it
 * waits for the user. No file of the user's is changed for that, and their own hooks still run.
 */
#pragma once

#include "base/error.h"
#include "base/layout.h"

/* A hook runs "PROGRAM OPTION EVENT", with the agent's JSON on standard input. */
#define TURN_HOOK_PROGRAM "/run/ephemeral-turns/hook"
#define TURN_HOOK_OPTION "--turn"
#define TURN_HOOK_BEGINS "begins"
#define TURN_HOOK_WORKS "works"
#define TURN_HOOK_WAITS "waits"

enum {
	TURN_HOOK_PATIENCE = 60 /* seconds for which a turn waits for its checkpoint */
};

struct turn_hook_file {
	char *path;
	struct bytes content;
};

struct turn_hook_files {
	struct turn_hook_file *items;
	size_t count, capacity;
	struct strings env; /* NAME=VALUE; for variables that the user has not set */
};

/* Adds the files that a run is to be shown, for a line "turn-hooks = AGENT:PATH" of a profile. */
MUST_CHECK int turn_hooks_add(struct turn_hook_files *files, const struct layout *layout,
			      const char *agent, const char *path, struct error *err);
void turn_hook_files_cleanup(struct turn_hook_files *files);

/* turn_messages.c */

/* False for a subagent's prompt, and for a tool's result that is sent as one. */
bool turn_hooks_is_users_turn(const struct bytes *input);
/* The start of the prompt in what a hook was given; or NULL. */
char *turn_hooks_read_prompt(const struct bytes *input);
/* What the hook prints: news for the model, and for the user why no checkpoint was made. */
void turn_hooks_write_answer(struct bytes *out, const struct bytes *input, const char *news,
			     const char *failure);
