/* Process 1 of the sandbox. */
#pragma once

#include <sys/types.h>

#include "sandbox/sandbox.h"
#include "sandbox/terminal.h"

/* What init inherits from the launcher. */
struct launch {
	const struct sandbox *sandbox;
	int channel;
	uid_t uid;
	gid_t gid;
	struct terminal_model terminal;
};

/* Runs in the new namespaces, with all signals blocked. */
void init_main(const struct launch *launch) __attribute__((noreturn));
