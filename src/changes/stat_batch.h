/* Looks at names on both sides of a layer. That is most of a walk's time, so two threads share it.
 */
#pragma once

#include "base/fs/fs.h"

enum {
	GLANCE_BATCH = 256
};

struct glance {
	struct entry upper, host;
	int failure;	 /* errno, if either side could not be looked at */
	bool is_resized; /* see compare_is_resized */
};

/* Fills one glance for each of count names. No thread is left when it returns. */
void glance_at(struct glance *glances, int upper, int host, char *const *names, size_t count);
