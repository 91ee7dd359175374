#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>

enum {
	WORTH_A_THREAD = 48 /* items */
};

struct shared_loop {
	size_t count, share;
	parallel_work *work;
	void *context;
	atomic_size_t next;
};

static void *take_shares(void *context)
{
	struct shared_loop *loop = context;

	for (size_t first; (first = atomic_fetch_add(&loop->next, loop->share)) < loop->count;)
		loop->work(first, MIN(first + loop->share, loop->count), loop->context);
	return NULL;
}

void parallel_run(size_t count, size_t share, parallel_work *work, void *context)
{
	struct shared_loop loop = {count, share, work, context, 0};
	pthread_t thread;
	bool has_thread = count >= WORTH_A_THREAD && count > share &&
			  pthread_create(&thread, NULL, take_shares, &loop) == 0;

	take_shares(&loop);
	if (has_thread)
		pthread_join(thread, NULL);
}
