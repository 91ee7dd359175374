/* Questions about index files that the host's git has had, or has. */
#pragma once

#include <stdbool.h>

/* Whether both have the same entries, so that they differ by a refresh at most. */
bool git_index_equal(const char *git_dir, const char *a, const char *b);
/* Whether the repository has every object that it names. */
bool git_index_is_complete(const char *git_dir, const char *index);
