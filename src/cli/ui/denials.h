/* At the end of a run: offers to allow the hosts that were denied. */
#pragma once

#include "config/settings.h"
#include "session/session.h"

bool denials_are_open(const struct settings *settings, const struct session *session);
/* Asks about each. Of a session that is about to go, only about the local ones, and for always. */
MUST_CHECK int denials_offer(const struct settings *settings, const struct session *session,
			     bool session_stays, struct error *err);
