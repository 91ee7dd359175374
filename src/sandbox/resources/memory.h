/* Measures the sandbox's memory where no cgroup does. For init and its threads. */
#pragma once

#include "sandbox/resources/shared_memory.h"

/*
 * Bytes that the kernel could not take back without swap. A result of at most limit may be too
 * high, but one above it is not.
 */
uint64_t memory_in_use(const struct shared_memory *shared, uint64_t limit);
/* Bytes that the machine can still give. It is cheap, but other programs change it too. */
uint64_t memory_available(void);
