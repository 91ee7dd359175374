/* The spare state directory, for a home directory whose filesystem cannot hold a layer. */
#pragma once

#include "base/error.h"

/*
 * Gives 1 and its path, or 0 if there is none and no place for one. Without create, the path may
 * be the one that it would get; that is not to be opened, and *exists tells so.
 */
MUST_CHECK int fallback_dir_find(bool create, char **path, bool *exists, struct error *err);
