/* Runs other programs on the host, and none that a session can write; see base/programs.h. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

struct process {
	const char *const *argv; /* argv[0] is looked up in PATH */
	const char *const *env;	 /* changes to our environment: "NAME=VALUE" sets, "NAME" unsets */
	const char *dir;	 /* NULL: ours */
	int fds[3];		 /* its standard descriptors; -1: ours */
	bool detached;		 /* in a session of its own, where no key press signals it */
};

#define PROCESS_INIT ((struct process){.fds = {-1, -1, -1}})

/* Its signal mask is empty, and the signals that ephemeral ignores are at their defaults. */
MUST_CHECK pid_t process_start(const struct process *process, struct error *err);
/* The status as a shell gives it: 128+N for a signal. */
int process_wait(pid_t pid);
int process_status(int wait_status);
/*
 * Runs it to its end on input (which may be NULL), in place of its fds. Gives its status, and
 * adds what it printed to out and complaint, where they are not NULL.
 */
MUST_CHECK int process_capture(const struct process *process, const struct bytes *input,
			       struct bytes *out, struct bytes *complaint, struct error *err);
/* Runs work in a forked child, and gives its result: -1 with err filled, or 0 to 100. */
MUST_CHECK int process_call(int (*work)(void *context, struct error *err), void *context,
			    struct error *err);
