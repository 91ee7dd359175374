/* Lets a small tree be removed without waiting for the kernel to free its blocks. */
#pragma once

#include <stddef.h>

enum {
	DEFERRED_FREE_MOST = 128
};

struct deferred_free {
	int fds[DEFERRED_FREE_MOST];
	size_t count;
};

/* Before the removal: opens the tree's first entries, as far as it can. */
void deferred_free_hold(struct deferred_free *held, int dir, const char *name);
/* After it: hands them to the kernel. */
void deferred_free_cleanup(struct deferred_free *held);
