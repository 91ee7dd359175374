/*
 * In both programs these take the place of the C library's, so that no allocation fails. The
 * libraries do not survive one that does: libgit2 reports no hunks or a conflict, jansson a syntax
 * error, libseccomp hangs and libarchive frees twice.
 */
#include <dlfcn.h>

#include "base/mem.h"

/* AddressSanitizer has its own, and they end the process too. */
#ifndef __SANITIZE_ADDRESS__

static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *memory, size_t size);
} next;

/* The first allocation comes before any thread. An older dlsym allocates, but can do without. */
static bool find_next(void)
{
	static bool is_searching;

	if (!next.realloc && !is_searching) {
		is_searching = true;
		next.malloc = dlsym(RTLD_NEXT, "malloc");
		next.calloc = dlsym(RTLD_NEXT, "calloc");
		next.realloc = dlsym(RTLD_NEXT, "realloc");
	}
	return next.realloc != NULL;
}

static void *insist(void *memory, bool is_empty)
{
	if (!memory && !is_empty)
		mem_exhausted();
	return memory;
}

void *malloc(size_t size)
{
	return find_next() ? insist(next.malloc(size), size == 0) : NULL;
}

void *calloc(size_t count, size_t size)
{
	return find_next() ? insist(next.calloc(count, size), count == 0 || size == 0) : NULL;
}

void *realloc(void *memory, size_t size)
{
	return find_next() ? insist(next.realloc(memory, size), size == 0) : NULL;
}

#endif
