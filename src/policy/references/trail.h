/* The way from the files that settings name to all that those name in turn. */
#pragma once

#include "policy/references/kinds.h"
#include "policy/references/references.h"

/* How much is at stake if a file is missing. */
enum stake {
	STAKE_COMFORT, /* a shell's start-up file, a program on PATH */
	STAKE_GUARD,   /* a hook, a server, instructions: whatever is missing is said */
};

struct lead {
	char *path;
	char *named_by; /* NULL for a file that a setting names, which has a rule of its own */
	enum use use;
	enum stake stake;
	char *fence; /* unless NULL, nothing outside this directory is followed */
};

struct trail {
	struct lead *items;
	size_t count, capacity;
	struct references *references;
	struct draft *draft;
	struct strings visited, variables;
};

void trail_add(struct trail *trail, const struct lead *lead);
/* Adds what a command line in that file names. */
void trail_add_command(struct trail *trail, const char *command, const char *file);
void trail_follow(struct trail *trail);
void trail_cleanup(struct trail *trail);
