/* Tells what a commit had to leave in the session, and how the user can have it. */
#pragma once

#include "commit/commit.h"

void left_say(const struct commit_plan *plan);

/*
 * Names what was written although no path named it, and the deletions that stay for their file's
 * sake.
 */
void left_say_renames(const struct commit_plan *plan);
