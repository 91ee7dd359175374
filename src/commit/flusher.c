#include "commit/flusher.h"

#include <errno.h>
#include <unistd.h>

enum {
	PAUSE_MICROSECONDS = 20000
};

static void *flush(void *context)
{
	struct flusher *flusher = context;

	while (syncfs(flusher->dir) == 0) {
		if (flusher->is_stopping)
			return NULL;
		usleep(PAUSE_MICROSECONDS);
	}
	flusher->failure = errno;
	return NULL;
}

void flusher_start(struct flusher *flusher, int dir)
{
	*flusher = (struct flusher){.dir = dir};
	flusher->is_running = pthread_create(&flusher->thread, NULL, flush, flusher) == 0;
}

void flusher_cleanup(struct flusher *flusher)
{
	flusher->is_stopping = true;
	if (flusher->is_running)
		pthread_join(flusher->thread, NULL);
	flusher->is_running = false;
}

int flusher_stop(struct flusher *flusher)
{
	flusher_cleanup(flusher);
	errno = flusher->failure;
	return flusher->failure ? -1 : 0;
}
