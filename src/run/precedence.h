/*
 * An agent's own flag continues the latest conversation that it finds. Where an overlay shows the
 * host's transcripts, the one that a session has just saved would be that in all others.
 */
#pragma once

#include "session/session.h"

/* Once a session has saved its transcripts: makes each running neighbour's own the latest again. */
void precedence_restore(const struct session *saved);
