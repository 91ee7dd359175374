#include "changes/walk/stat_batch.h"

#include <errno.h>

#include "base/parallel.h"
#include "baseline/compare.h"

enum {
	SHARE = 4 /* names */
};

struct batch {
	struct stat_pair *pairs;
	int upper, host;
	char *const *names;
};

static void take_share(size_t first, size_t end, void *context)
{
	struct batch *batch = context;

	for (size_t i = first; i < end; i++) {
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
}

void stat_batch_take(struct stat_pair *pairs, int upper, int host, char *const *names, size_t count)
{
	parallel_run(count, SHARE, take_share, &(struct batch){pairs, upper, host, names});
}
