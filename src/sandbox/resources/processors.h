/* Chooses the processors of a run, so that one user's runs spread over the machine. */
#pragma once

#include <sched.h>

#include "base/error.h"

enum {
	/* The most that Linux can be built for. */
	PROCESSORS_MOST = 8192
};

struct processors {
	cpu_set_t set[PROCESSORS_MOST / CPU_SETSIZE];
	struct {
		int *items;
		size_t count, capacity;
	} claims; /* other runs see them for as long as they are open */
};

/* Up to count of those that the caller may use. Runs with the same home avoid each other. */
MUST_CHECK int processors_choose(struct processors *processors, uint64_t count, const char *home,
				 struct error *err);
/* As "0,3". */
char *processors_list(const struct processors *processors);
/* For the calling thread, and for all that it starts. */
MUST_CHECK int processors_bind(const struct processors *processors, struct error *err);
void processors_cleanup(struct processors *processors);
