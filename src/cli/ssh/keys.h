/*
 * The two key pairs of a state directory, in its directory "ssh". They open nothing but its
 * sessions. The host's key goes into a sandbox; the client's never does.
 */
#pragma once

#include "session/session.h"

#define KEYS_DIR "ssh"
#define KEYS_CLIENT KEYS_DIR "/client"
#define KEYS_KNOWN_HOSTS KEYS_DIR "/known_hosts"
#define KEYS_HOST_ALIAS "ephemeral" /* the one name in that file */

/* Makes them, unless they are there. */
MUST_CHECK int keys_prepare(const struct store *store, struct error *err);
/* What a server needs. */
MUST_CHECK int keys_read(const struct store *store, struct bytes *host_key,
			 struct bytes *authorized, struct error *err);
