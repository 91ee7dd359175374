/*
 * What the host's git writes shows inside until the follower has put it back, and the command may
 * have committed just then. The host's reflog says what there was to see.
 */
#pragma once

#include "session/session.h"

/* After a run is settled: notes those versions as not the session's; see git/rejected.h. */
MUST_CHECK int glimpsed_note(const struct session *session, struct error *err);
