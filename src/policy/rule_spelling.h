/* A path that is absent is no error, so one that is only miswritten would silently do nothing. */
#pragma once

#include "policy/profiles.h"

/* Refuses a pattern, a list, or a hide that has just missed its file. path is what choice names. */
MUST_CHECK int rule_spelling_check(const struct choice *choice, const char *path,
				   const char *workspace, struct error *err);
