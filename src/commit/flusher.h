/*
 * Writes a filesystem out from a thread while files are still being staged on it, so that the sync
 * afterwards has little left to wait for. It never stands in for that sync.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct flusher {
	pthread_t thread;
	bool is_running;
	atomic_bool is_stopping;
	int dir, failure;
};

/* dir is borrowed until the flusher has stopped. Without a thread to be had, it does nothing. */
void flusher_start(struct flusher *flusher, int dir);
/* Gives -1 and sets errno if a write failed: the kernel may tell of that only once. */
int flusher_stop(struct flusher *flusher);
void flusher_cleanup(struct flusher *flusher);
