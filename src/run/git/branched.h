/* What a commit to a branch took is the session's ground from then on, whatever the host has. */
#pragma once

#include "session/session.h"

/* Before a run: puts those versions in the pin, so that a change to one is seen as such. */
MUST_CHECK int branched_pin_files(const struct session *session, struct error *err);
