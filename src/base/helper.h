/* A process that works beside a running command, until it is stopped or its parent is gone. */
#pragma once

#include "base/error.h"

struct helper {
	int socket; /* -1 unless it runs, or is about to */
	int theirs; /* the other end, until the fork */
};

#define HELPER_INIT ((struct helper){.socket = -1, .theirs = -1})

/*
 * Forks work, which is to return once stop_fd becomes readable. Of our descriptors it has only
 * dir_fd and alive_fd, and it is out of reach of the terminal's signals.
 */
MUST_CHECK int helper_start(struct helper *helper, void (*work)(const void *context, int stop_fd),
			    const void *context, int dir_fd, int alive_fd, struct error *err);
/* The same in two steps, where the socket is needed sooner than the process. */
MUST_CHECK int helper_prepare(struct helper *helper, struct error *err);
MUST_CHECK int helper_fork(struct helper *helper, void (*work)(const void *context, int stop_fd),
			   const void *context, int dir_fd, int alive_fd, struct error *err);
/* Tells it to stop, so that several can do so at once. */
void helper_ask_to_stop(const struct helper *helper);
/* Stops it, and returns when work has. */
void helper_cleanup(struct helper *helper);
