/* Finds the place in the cgroup tree where the user may make a cgroup for a run. Only reads. */
#pragma once

#include "base/text.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

struct delegation {
	char *path; /* NULL if there is no such place */
	bool has_memory, has_cpuset;
	/* The lowest pids.max among the cgroups that a run would leave; 0: none. */
	uint64_t most_tasks;
};

struct delegation delegation_find(void);
void delegation_cleanup(struct delegation *delegation);
