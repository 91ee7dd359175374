/* Replaces a directory of an overlay by an equal one that lies wholly in the upper layer. */
#pragma once

#include <sys/stat.h>

#include "session/session.h"

/* Needs CAP_DAC_OVERRIDE. On failure it gives -1, and the entries are back where they were. */
int copy_up_dir(int parent, const char *name);
/* statx with the mount's id, following no link. An empty name is dir itself. */
int copy_up_stat(int dir, const char *name, struct statx *status);
