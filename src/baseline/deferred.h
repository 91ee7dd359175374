/*
 * What a commit of a running session could not do to the upper layers, since they were mounted. It
 * is done once the run has ended, and in each later moment. There are two kinds:
 *
 * - Opaque marks become whiteouts, as in changes/settle/tidy.h. A mark that stayed would delete
 * what the user adds to a committed directory.
 * - Overlayfs may not notice that the host now has a committed file, and then makes no whiteout
 * when the command deletes it. Nothing else removes an entry during a run, so its absence says
 * that.
 */
#pragma once

#include "session/session.h"

#define DEFERRED_FILE "deferred"

/* Absolute paths. */
struct deferred {
	struct strings deleted_if_absent;
	struct strings marked, unmarked; /* directories */
};

/* Adds to the lists. A session that has no such file has nothing deferred. */
MUST_CHECK int deferred_load(struct deferred *deferred, const struct session *session,
			     struct error *err);
MUST_CHECK int deferred_save(struct deferred *deferred, const struct session *session,
			     struct error *err);
/* Whether a walk of the running session's layers would miss any of it: 1 or 0. */
MUST_CHECK int deferred_matters(const struct session *session, struct error *err);
/* Does it all, and removes the file. Nothing may run on the session. */
MUST_CHECK int deferred_apply(const struct session *session, struct error *err);
void deferred_cleanup(struct deferred *deferred);
