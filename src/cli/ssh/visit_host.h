/*
 * The process that holds a visit (session/visit.h) open. It belongs to no one connection, since an
 * editor makes several and closes them in any order.
 */
#pragma once

#include "session/session.h"

/*
 * Starts a visit of a kept session. Gives a descriptor that keeps it going, and that reads as ended
 * once it is over. What the run has to say goes to log.
 */
MUST_CHECK int visit_host_start(const struct session *session, int log, struct error *err);
