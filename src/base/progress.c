#include "base/progress.h"

#include <errno.h>
#include <stdatomic.h>

static void (*listening)(bool is_at_work);
static _Atomic(const char *) current;
static atomic_size_t done_so_far, total_to_do;

void progress_listen(void (*listener)(bool is_at_work))
{
	listening = listener;
}

struct progress_state progress_read(void)
{
	return (struct progress_state){current, done_so_far, total_to_do};
}

void progress_count(size_t done, size_t total)
{
	atomic_store_explicit(&done_so_far, done, memory_order_relaxed);
	atomic_store_explicit(&total_to_do, total, memory_order_relaxed);
}

void progress_tick(void)
{
	progress_count(done_so_far + 1, 0);
}

/* The callers are in the middle of work that reports through errno. */
static void enter(const char *phase)
{
	bool was_at_work = current != NULL, is_at_work = phase != NULL;
	int code = errno;

	progress_count(0, 0);
	current = phase;
	if (listening && was_at_work != is_at_work)
		listening(is_at_work);
	errno = code;
}

struct progress progress_begin(const char *phase)
{
	struct progress progress = {current};

	enter(phase);
	return progress;
}

void progress_cleanup(struct progress *progress)
{
	enter(progress->outer);
}
