/* Measures the memory that belongs to no one process: tmpfs, memfds and System V segments. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct identifiers {
	uint64_t *items;
	size_t count, capacity;
};

struct shared_memory {
	struct identifiers host_devices; /* of the tmpfs mounts that are not the sandbox's */
	dev_t nameless_device; /* of memfds, System V segments and shared anonymous pages */
};

/* Before the root is built. Gives -1 and sets errno. */
MUST_CHECK int shared_memory_prepare(struct shared_memory *shared);
/* Bytes, mapped or not. processes are directories of /proc. Lists the memfds that it counted. */
uint64_t shared_memory_in_files(const struct shared_memory *shared, const struct strings *processes,
				struct identifiers *memfds);
/* One process's share of the rest, which only mappings keep alive. */
uint64_t shared_memory_in_mappings(const struct shared_memory *shared, const char *process,
				   const struct identifiers *memfds);
void identifiers_cleanup(struct identifiers *identifiers);
