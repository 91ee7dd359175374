/* Whether the agent of a running session has ended its turn, or asks the user something. */
#pragma once

#include "session/session.h"

void waiting_set(const struct session *session, bool is_waiting);
bool waiting_is(const struct session *session);
