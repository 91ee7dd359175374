#include "changes/walk/stat_batch.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "baseline/compare.h"

enum {
	WORTH_A_THREAD = 48
};

struct batch {
	struct stat_pair *pairs;
	int upper, host;
	char *const *names;
	size_t count;
	atomic_size_t next;
};

static void *take_share(void *context)
{
	struct batch *batch = context;

	for (size_t i; (i = batch->next++) < batch->count;) {
		const char *name = batch->names[i];
		struct stat_pair stat_pair = {0};

		if (fs_stat(batch->upper, name, &stat_pair.upper) < 0 ||
		    fs_stat(batch->host, name, &stat_pair.host) < 0)
			stat_pair.failure = errno;
		else
			stat_pair.is_resized =
				compare_is_resized(version_at(batch->upper, name, &stat_pair.upper),
						   version_at(batch->host, name, &stat_pair.host));
		batch->pairs[i] = stat_pair;
	}
	return NULL;
}

void stat_batch_take(struct stat_pair *pairs, int upper, int host, char *const *names, size_t count)
{
	struct batch batch = {pairs, upper, host, names, count, 0};
	pthread_t thread;
	bool has_thread =
		count >= WORTH_A_THREAD && pthread_create(&thread, NULL, take_share, &batch) == 0;

	take_share(&batch);
	if (has_thread)
		pthread_join(thread, NULL);
}
