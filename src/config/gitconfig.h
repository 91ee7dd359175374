/* Reads single values from git's config files, to spare every start a git process. */
#pragma once

#include "base/text.h"

/* Adds each value of key in section, whatever its subsection. An unreadable file has none. */
void gitconfig_values(const char *file, const char *section, const char *key,
		      struct strings *values);
/* Adds the files that a config includes or refers to, at any depth, as absolute paths. */
void gitconfig_references(const char *file, const char *home, struct strings *paths);
