/* Process 1 of the sandbox. */
#pragma once

#include <sys/stat.h>

#include "sandbox/sandbox.h"
#include "sandbox/tty/terminal.h"

/* What init inherits from the launcher. */
struct init_task {
	const struct sandbox *sandbox;
	const struct resources *resources;
	int channel;
	int exec_socket;     /* or -1 */
	struct stat outside; /* the launcher's pid namespace, if there is a socket for exec */
	uid_t uid;
	gid_t gid;
	struct terminal_model terminal;
};

/* Runs in the new namespaces, with all signals blocked. */
void init_main(const struct init_task *launch) __attribute__((noreturn));
