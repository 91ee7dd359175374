/* Reads a running session's layers at one moment, and holds its command up as little as it can. */
#pragma once

#include "snapshot/mirror.h"

/* One pass over the layers, as mirror_pass makes it. */
struct still_reader {
	int (*pass)(void *context, const struct strings *mapped, struct error *err);
	void *context;
};

/* Stops nothing, and goes on for a few passes until one finds no change. */
MUST_CHECK int still_read_loosely(struct still_reader reader, struct error *err);
/*
 * Most is read while the command runs, and the rest while it is paused. channel is from
 * pause_connect, and is closed. Gives 1, or 0 if the sandbox has ended. The calling process then
 * ignores Ctrl-Z.
 */
MUST_CHECK int still_read(struct still_reader reader, int *channel, struct error *err);
