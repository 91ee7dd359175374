/* The memory and the processors that a run may use, and what holds it to them. */
#pragma once

#include "sandbox/resources/cgroup.h"
#include "sandbox/resources/processors.h"
#include "sandbox/sandbox.h"

/* Zero-initialised is no limit. */
struct resources {
	struct cgroup cgroup;
	struct processors processors;
	/* Otherwise init measures the memory, and affinity alone keeps to the processors. */
	bool memory_by_cgroup, processors_by_cgroup;
};

/* For the launcher, before init is started. */
MUST_CHECK int resources_reserve(struct resources *resources, const struct sandbox *sandbox,
				 struct error *err);
/* For init, first of all. */
MUST_CHECK int resources_enter(const struct resources *resources, const struct sandbox *sandbox,
			       struct error *err);
/* For the thread of init that starts processes, in the finished root. */
MUST_CHECK int resources_seal(const struct resources *resources, const struct sandbox *sandbox,
			      struct error *err);
/* How a run started from here would be held to each limit, in words. */
const char *resources_describe_memory(const struct delegation *delegation);
const char *resources_describe_processors(const struct delegation *delegation);
void resources_cleanup(struct resources *resources);
