/* A JSON file in which an agent keeps an entry for each project, under "projects", by its path. */
#pragma once

#include "base/layout.h"

/*
 * Adds text to out, less the entries of other projects than the layout's. Gives their number. Where
 * it cannot tell the entries apart, it adds an empty object and gives SIZE_MAX.
 */
size_t projects_keep_own(const struct bytes *text, const struct layout *layout, struct bytes *out);
