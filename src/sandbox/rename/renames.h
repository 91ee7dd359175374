/* The rename helper: lets the command rename a directory that a lower layer has a part in. */
#pragma once

#include <linux/seccomp.h>

#include "base/text.h"

struct renames {
	int root, proc;	     /* the sandbox's */
	struct bytes mounts; /* init's mountinfo, read at the first need */
};

void renames_each_call(void (*visit)(int number, void *context), void *context);
/*
 * Gives an errno for the call to fail with, or 0 for it to go on. The calling thread must not
 * share its root with another.
 */
int renames_attend(struct renames *helper, int listener, const struct seccomp_notif *request);
