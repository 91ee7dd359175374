/* Session names. Each is a safe file name, and a valid component of a git ref. */
#pragma once

#include <stdbool.h>

enum {
	NAME_LONGEST = 64
};

bool name_is_valid(const char *name);
/* Whether name_pick could have given it. */
bool name_looks_picked(const char *name);
/* A random name such as brisk-otter. Later attempts add a number. */
char *name_pick(unsigned attempt);
