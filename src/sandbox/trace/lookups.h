/* The inside of --trace: tells the launcher of the paths that the command does not find. */
#pragma once

#include <linux/seccomp.h>

#include "base/layout.h"

struct lookups {
	const struct layout *layout;
	int proc;
	int channel;
};

void lookups_each_call(void (*visit)(int number, void *context), void *context);
/* Gives false if the call is none of those. */
bool lookups_attend(const struct lookups *lookups, const struct seccomp_notif *request);
/* For the command's own process, which no listener can read until its first exec has worked. */
void lookups_check_program(const struct lookups *lookups, const char *path);
