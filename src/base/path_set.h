/* Many paths, about which each question takes a search and not a pass. */
#pragma once

#include "base/text.h"

struct path_set {
	struct strings paths; /* in tree order, each once */
};

struct path_set path_set_of(const struct strings *paths);
/* The index of the innermost one that path lies at or below, or -1. */
ptrdiff_t path_set_covering(const struct path_set *set, const char *path);
/* Whether any lies at or below dir. */
bool path_set_reaches_into(const struct path_set *set, const char *dir);
void path_set_cleanup(struct path_set *set);
