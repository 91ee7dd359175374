/* Process 1 of the sandbox. */
#pragma once

#include <sys/stat.h>

#include "sandbox/sandbox.h"
#include "sandbox/tty/terminal.h"

/* What init inherits from the launcher. */
struct launch {
	const struct sandbox *sandbox;
	int channel;
	int entrance;	     /* or -1 */
	struct stat outside; /* the launcher's pid namespace, if there is an entrance */
	uid_t uid;
	gid_t gid;
	struct terminal_model terminal;
};

/* Runs in the new namespaces, with all signals blocked. */
void init_main(const struct launch *launch) __attribute__((noreturn));
