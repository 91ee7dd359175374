/*
 * A moment is a settled copy of a running session, from which it can be reviewed, exported and
 * committed. It is a session in its own right, under the same name, in a directory of the running
 * one's. This is its place in the store; run/moment.h fills it.
 */
#pragma once

#include "session/session.h"

#define MOMENTS_DIR "moments"
/* In a moment: a table of bases, with the running session's own entry at each path. */
#define ORIGINALS_FILE "originals"
/* Names a moment for the commands that a hook or the review's shell starts. */
#define MOMENT_VARIABLE "EPHEMERAL_MOMENT"

/* Both put a moment in the place of the running session, which becomes its member. */
MUST_CHECK int moment_create(struct session *session, struct error *err);
/* Gives 1, or 0 if there is no such moment. It does not load the record. */
MUST_CHECK int moment_open(struct session *session, const char *id, struct error *err);
/* Puts the running session back. The last user's call removes the moment, unless a commit needs it.
 */
void moment_leave(struct session *session);
/* Removes those that nobody uses. */
void moment_sweep(const struct session *running);
const char *moment_id(const struct session *moment);

/*
 * Waits until nobody else copies or changes a running session's baseline and git tables, and keeps
 * them waiting until the unlock.
 */
MUST_CHECK int moment_lock_tables(struct session *running, struct error *err);
