/* Tells what a commit had to leave in the session, and how the user can have it. */
#pragma once

#include "commit/commit.h"

void left_say(const struct changes *changes, const struct commit_plan *plan);
