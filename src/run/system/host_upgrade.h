/*
 * The host's upgraded files show through by themselves, but a session that has run dpkg has its own
 * status file. That gets the host's entry for each package that the session has left alone.
 */
#pragma once

#include "session/session.h"

/*
 * Brings the session in line with the status in seed, the path of a seed's top. earlier is the
 * session whose changes the run starts from: the same, or the one beneath a --throwaway.
 */
MUST_CHECK int host_upgrade_follow(const struct session *session, const struct session *earlier,
				   const char *seed, struct error *err);
