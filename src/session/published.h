/* The ports on which a running session's servers can be reached from the host. */
#pragma once

#include "base/ports.h"
#include "session/session.h"

/* It is only for showing, so a failure is no error. */
void published_save(const struct session *session, const struct port_pairs *pairs);
/* Adds them in the order of their ports. A session that is not running has none. */
void published_read(const struct session *session, struct port_pairs *pairs);
