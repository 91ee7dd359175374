/*
 * Allocation that ends the process when memory runs out, growable arrays, and cleanup attributes.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* AUTO(name) runs name_cleanup(&variable) when the variable leaves its scope. */
#define AUTO(name) __attribute__((cleanup(name##_cleanup)))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* An array is any struct with the members items, count and capacity. */
#define ARRAY_PUSH(array)                                                                          \
	((array)->items = mem_grow((array)->items, (array)->count, &(array)->capacity,             \
				   sizeof(*(array)->items)),                                       \
	 &(array)->items[(array)->count++])
#define ARRAY_EACH(item, array)                                                                    \
	for (__typeof__(*(array)->items) *(item) = (array)->items;                                 \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

/* Says so and exits with 125. Whatever was under way is recovered, as after a kill. */
void mem_exhausted(void) __attribute__((noreturn));
/* For a process whose standard error leads nowhere. report must not allocate. */
void mem_on_exhaustion(void (*report)(void));
void *mem_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* Makes room for items[count], and zeroes it. */
void *mem_grow(void *items, size_t count, size_t *capacity, size_t size)
	__attribute__((returns_nonnull));
/* qsort that accepts an empty array, and is quick on a sorted one. */
void mem_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* For a MUST_CHECK call whose failure does no harm. A comment at the call says why. */
static inline void best_effort(long result)
{
	(void)result;
}

static inline void mem_cleanup(void *pointer)
{
	free(*(void **)pointer);
}
