/*
 * Holds all processes of a running sandbox still, so that its layers can be read at one moment.
 * Init does it, and lets them go on as soon as the caller's connection closes: a caller that is
 * killed leaves nothing stopped.
 */
#pragma once

#include "base/error.h"
#include "base/layout.h"
#include "base/text.h"

/* Outside. Gives 1 and a connection once the sandbox stands, or 0 if it has ended. */
MUST_CHECK int pause_connect(int session_dir, int *channel, struct error *err);
/*
 * Gives 1 once all are still, or 0 if the sandbox has ended. mapped gets the files, sorted, that a
 * process can write through memory, which need not change their times.
 */
MUST_CHECK int pause_begin(int channel, struct strings *mapped, struct error *err);
/* Lets them go on. Gives whether they were still all the time. */
bool pause_end(int *channel);

/* In place of a pause: has the overlays forget what they knew of the host, but for what is in use.
 */
MUST_CHECK int pause_refresh(int channel, struct error *err);

/* The value of a MESSAGE_PAUSE. */
enum pause_request {
	PAUSE_ALL,
	PAUSE_REFRESH
};

/* In init, which must not reap meanwhile: it would take the stops for those of a Ctrl-Z. */
void pause_serve(int channel, int launcher);
void pause_serve_refresh(int channel, const struct layout *layout);
