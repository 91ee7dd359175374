/* The files that a setting names which is no rule. */
#pragma once

#include "policy/profiles.h"

/*
 * Adds the absolute paths, as they were asked for, of those that exist. Any component may have a *.
 */
MUST_CHECK int setting_files_list(const struct choice *choice, const struct layout *layout,
				  struct strings *paths, struct error *err);
