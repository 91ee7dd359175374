/* Bounds the cached checkouts; see cache.h. */
#pragma once

#include "session/session.h"
#include "session/size.h"

/*
 * Of those that no pending session lies on, keeps the few that were used last, unless that is
 * longer ago than age. Adds a sentence to removed for each that goes.
 */
MUST_CHECK int cache_expire(const struct store *store, int64_t age, bool dry_run,
			    struct removals *removed, struct error *err);
