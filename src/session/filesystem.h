/* Tells whether a filesystem can hold the upper directory of an overlay. */
#pragma once

#include <stdbool.h>

struct filesystem {
	const char *name;
	const char *flaw; /* why it cannot hold a layer, to follow its name; NULL if it can */
	bool in_memory;
};

/* The one that path is on, or would be if it were made. The usual ones cost one statfs. */
struct filesystem filesystem_of(const char *path);
