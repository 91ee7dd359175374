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
MUST_CHECK int hold_connect(int session_dir, int *channel, struct error *err);
/*
 * Gives 1 once all are still, or 0 if the sandbox has ended. mapped gets the files, sorted, that a
 * process can write through memory, which need not change their times.
 */
MUST_CHECK int hold_begin(int channel, struct strings *mapped, struct error *err);
/* Lets them go on. Gives whether they were still all the time. */
bool hold_end(int *channel);

/* In place of a hold: has the overlays forget what they knew of the host, but for what is in use.
 */
MUST_CHECK int hold_refresh(int channel, struct error *err);

/* The value of a MESSAGE_HOLD. */
enum hold_request {
	HOLD_STILL,
	HOLD_REFRESH
};

/* In init, which must not reap meanwhile: it would take the stops for those of a Ctrl-Z. */
void hold_serve(int channel, int launcher);
void hold_serve_refresh(int channel, const struct layout *layout);
