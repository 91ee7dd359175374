/* Removes a small tree without waiting for the kernel to free its blocks. */
#pragma once

#include <stddef.h>

enum {
	RECLAIM_MOST = 128
};

struct reclaim {
	int fds[RECLAIM_MOST];
	size_t count;
	size_t looks;
};

/* Takes off the first RECLAIM_MOST entries. What it leaves, also by failing, is for remove_tree. */
void reclaim_remove(struct reclaim *reclaim, int dir, const char *name);
/* Lets go of them. */
void reclaim_cleanup(struct reclaim *reclaim);
