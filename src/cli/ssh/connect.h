/* The stanza's ProxyCommand: serves one ssh connection from inside a session. */
#pragma once

#include "session/session.h"

/* Joins the session's run, or starts a visit if it is kept. Gives an exit status. */
MUST_CHECK int connect_serve(struct session *session, struct error *err);
