/* Takes a moment of a running session; see session/moment.h. */
#pragma once

#include "session/moment.h"

/*
 * These put a moment in the place of the session, which is loaded and says that it runs. They give
 * 1, or 0 if its command has ended. They take the owner's rights only in a child.
 */
MUST_CHECK int moment_take(struct session *session, struct error *err);
/*
 * For those who only look, and disturb nothing: most often the session stays as it is, or only
 * git's files are copied, to read its commits.
 */
MUST_CHECK int moment_glance(struct session *session, struct error *err);
/* The same for a session that is locked and at rest. The caller has the owner's rights. */
MUST_CHECK int moment_copy_kept(struct session *session, struct error *err);
/* The one that a hook or the review's shell was started for: 1, or 0 if there is none. */
MUST_CHECK int moment_take_named(struct session *session, struct error *err);
/*
 * Whether the same run goes on, and nothing was committed or undone since: 1 or 0. The caller holds
 * the lock on the tables.
 */
MUST_CHECK int moment_is_current(const struct session *moment, struct error *err);

/* After a commit or an undo: if the session runs, its overlays take note of the host's new state.
 */
void moment_show_host(const struct session *session);
