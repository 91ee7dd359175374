#include "base/mem.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"

static void print_exhaustion(void)
{
	static const char message[] = "ephemeral: out of memory\n";

	best_effort(write(STDERR_FILENO, message, sizeof(message) - 1));
}

static void (*report_exhaustion)(void) = print_exhaustion;

void mem_on_exhaustion(void (*report)(void))
{
	report_exhaustion = report;
}

void mem_exhausted(void)
{
	report_exhaustion();
	_exit(STATUS_FAILED);
}

void *mem_zeroed(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		mem_exhausted();
	return memory;
}

void *mem_resize(void *memory, size_t count, size_t size)
{
	memory = reallocarray(memory, count ? count : 1, size);
	if (!memory)
		mem_exhausted();
	return memory;
}

void *mem_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (!items || count >= *capacity) {
		*capacity = count + count / 2 + 8;
		items = mem_resize(items, *capacity, size);
	}
	memset((char *)items + count * size, 0, size);
	return items;
}

void mem_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	for (size_t i = 1; i < count; i++) {
		if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
			qsort(items, count, size, compare);
			return;
		}
	}
}
