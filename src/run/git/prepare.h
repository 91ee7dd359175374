/* Readies a session's repositories for a run. */
#pragma once

#include "git/checkout/frozen.h"

/*
 * Before the record of a resumed run is written. Removes the pin of each repository that can start
 * afresh from the host's, since the session has no git work there and its files fit.
 */
MUST_CHECK int prepare_unpin(struct session *session, struct error *err);
/* Once the layers are there: gives each repository its pin, or what that lacks. */
MUST_CHECK int prepare_pins(const struct session *session, struct error *err);
/* The same, and all else that a run needs. base is that of a new frozen session, or NULL. */
MUST_CHECK int prepare_repositories(struct session *session, const struct frozen_base *base,
				    struct error *err);
/* Before a throwaway runs on a kept session: keeps the host's newer files out of it. */
MUST_CHECK int prepare_for_throwaway(struct session *session, struct error *err);
