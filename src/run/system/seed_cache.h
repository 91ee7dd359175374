/* Keeps seeds in the store, for all sessions. A seed is never changed once it is whole. */
#pragma once

#include "run/system/trees.h"
#include "session/size.h"

/*
 * Finds or makes a seed that fits the host as it is now, and sets *root to the path of its top.
 * Gives a descriptor that keeps it from being removed.
 */
MUST_CHECK int seed_cache_open(const struct store *store, const struct system_trees *trees,
			       const struct strings *public_paths, char **root, struct error *err);
/* Removes those not in use that the host has outdated, or whose last use is longer ago than age. */
MUST_CHECK int seed_cache_expire(const struct store *store, int64_t age, bool dry_run,
				 struct removals *removed, struct error *err);
