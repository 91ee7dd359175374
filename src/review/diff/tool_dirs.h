/*
 * Copies the two sides of the changes into two directories, for an editor or diff tool. Nothing in
 * them is live: there is no symlink and no executable, and a sensitive file has another name.
 */
#pragma once

#include "review/diff/scope.h"

/*
 * Makes "before" and "after" in the empty directory dir. Where there is one file and both trees
 * have it, *only is its path within them; else NULL.
 */
MUST_CHECK int tool_dirs_write(struct scope *scope, int dir, char **only, struct error *err);
