/*
 * Puts a moment in the place of its session's own state, whole or not at all. One rename decides
 * it. The renames after that can be repeated, by whichever command finds them unfinished.
 *
 * The session is locked and kept, and the caller has the owner's rights.
 */
#pragma once

#include "session/session.h"

/*
 * The moment has the record that the session is to get. staying are the paths in the session's
 * directory that move into the new state, where graft_paths has made room for them.
 */
MUST_CHECK int swap_state(const struct session *session, const struct session *moment,
			  const struct strings *staying, struct error *err);
/* It needs no lock. A fault is noted. */
bool swap_is_unfinished(const struct session *session);
MUST_CHECK int swap_finish(const struct session *session, struct error *err);
