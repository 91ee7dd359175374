/* A process that works beside a running command, until it is stopped or its parent is gone. */
#pragma once

#include "base/error.h"

struct companion {
	int socket; /* -1 unless it runs, or is about to */
	int theirs; /* the other end, until the fork */
};

#define COMPANION_INIT ((struct companion){.socket = -1, .theirs = -1})

/*
 * Forks work, which is to return once stop_fd becomes readable. Of our descriptors it has only
 * dir_fd and alive_fd, and it is out of reach of the terminal's signals.
 */
MUST_CHECK int companion_start(struct companion *companion,
			       void (*work)(const void *context, int stop_fd), const void *context,
			       int dir_fd, int alive_fd, struct error *err);
/* The same in two steps, where the socket is needed sooner than the process. */
MUST_CHECK int companion_prepare(struct companion *companion, struct error *err);
MUST_CHECK int companion_fork(struct companion *companion,
			      void (*work)(const void *context, int stop_fd), const void *context,
			      int dir_fd, int alive_fd, struct error *err);
/* Stops it, and returns when work has. */
void companion_cleanup(struct companion *companion);
