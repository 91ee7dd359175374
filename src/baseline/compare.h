/* Compares the session's version of a file with another, by what they hold. */
#pragma once

#include "base/fs/version.h"

enum difference {
	DIFFER_TYPE = 1 << 0,
	DIFFER_CONTENT = 1 << 1, /* bytes or link target; a directory's entries do not count */
	DIFFER_ATTRS = 1 << 2,
	DIFFER_MODE = 1 << 3,
};

/* A quick answer for most edits: two files of different sizes, and neither has attributes. */
bool compare_is_resized(struct version own, struct version other);
/* Gives 0 if they are equal. What cannot be read differs, and a fault is noted. */
unsigned compare_versions(struct version own, struct version other);
