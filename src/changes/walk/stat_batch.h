/*
 * Looks at names on both sides of a layer. That is most of a walk's time, so two threads share it.
 */
#pragma once

#include "base/fs/fs.h"

enum {
	STAT_BATCH_SIZE = 256
};

struct stat_pair {
	struct entry upper, host;
	int failure;	 /* errno, if either side could not be looked at */
	bool is_resized; /* see compare_is_resized */
};

/* Fills one pair for each of count names. No thread is left when it returns. */
void stat_batch_take(struct stat_pair *pairs, int upper, int host, char *const *names,
		     size_t count);
