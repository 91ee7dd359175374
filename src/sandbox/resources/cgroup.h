/* A cgroup for one run, which holds init and so every process of the sandbox. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "sandbox/resources/delegation.h"

/* Zero-initialised is none. */
struct cgroup {
	char *path;
	pid_t remover;
};

/* For the launcher. memory may be 0, and processors, a list such as "0,3", may be NULL. */
MUST_CHECK int cgroup_create(struct cgroup *cgroup, const struct delegation *delegation,
			     uint64_t memory, const char *processors, struct error *err);
/* For init, while it sees the host's files. Also gives it a cgroup namespace. */
MUST_CHECK int cgroup_join(const struct cgroup *cgroup, struct error *err);
/* For init, in the finished root. The JVM, node and Go size their heaps by what they find there. */
void cgroup_show(void);
/* Whether the kernel has killed the sandbox at the limit. */
bool cgroup_ran_out_of_memory(const struct cgroup *cgroup);
/* Returns when its processes have ended and it is gone. */
void cgroup_cleanup(struct cgroup *cgroup);
