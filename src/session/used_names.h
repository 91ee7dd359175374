/*
 * The names of sessions that are gone. Such a name is never taken for the start of another:
 * whoever discards job-1 a second time does not mean job-12.
 */
#pragma once

#include "session/session.h"

/* Gives 1 or 0. */
MUST_CHECK int used_names_contain(const struct store *store, const char *name, struct error *err);
MUST_CHECK int used_names_add(const struct store *store, const char *name, struct error *err);
