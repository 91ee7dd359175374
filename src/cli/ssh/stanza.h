/* The lines of ssh's config that lead into a session. */
#pragma once

#include "session/session.h"

/* Fails for a path that ssh's config cannot hold. */
MUST_CHECK int stanza_write(const struct session *session, struct bytes *out, struct error *err);
