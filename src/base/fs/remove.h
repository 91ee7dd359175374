/* Removes whole trees of the user's own, however deep, and whatever their modes. */
#pragma once

#include "base/mem.h"

/* Follows no symlink. What is not there is no failure. Gives -1 and sets errno. */
MUST_CHECK int remove_tree(int dir, const char *name);
