/*
 * A directory that is in use inside, such as the command's own, goes on with the layers that it was
 * looked up with. If the pin had no such directory then, a file that is held there does not show.
 */
#pragma once

#include "baseline/watch/refresher.h"

/* Where that is so, writes the held version through the overlay. It never replaces the command's
 * own. */
void show_held(const struct refresher *refresher, const char *path);
