/* Removes a small tree without waiting for the kernel to free its blocks. */
#pragma once

#include <stddef.h>

enum {
	DEFERRED_FREE_MOST = 128
};

struct deferred_free {
	int fds[DEFERRED_FREE_MOST];
	size_t count;
	size_t looks;
};

/* Takes off the first DEFERRED_FREE_MOST entries. What it leaves, also by failing, is for
 * remove_tree. */
void deferred_free_remove(struct deferred_free *deferred_free, int dir, const char *name);
/* Lets go of them. */
void deferred_free_cleanup(struct deferred_free *deferred_free);
