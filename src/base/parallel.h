/* Shares a loop of system calls between two threads. */
#pragma once

#include <stddef.h>

/* Does the items from first up to end. It must not note a failure; see base/failure.h. */
typedef void parallel_work(size_t first, size_t end, void *context);

/* Hands out count items, share at a time. No thread is left when it returns. */
void parallel_run(size_t count, size_t share, parallel_work *work, void *context);
