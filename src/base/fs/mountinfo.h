/* The mounts of our namespace. A directory with a mount below it cannot be an overlay's layer. */
#pragma once

#include "base/text.h"

/* Adds the mount points. Without /proc there are none, and the sandbox says why it cannot start. */
void mountinfo_list(struct strings *points);
bool mountinfo_lie_below(const struct strings *points, const char *dir);
