/* The programs and settings by which package tools work for a root that is one only in name. */
#pragma once

#include "base/hash.h"
#include "run/system/seed.h"

/* Where the launcher is shown inside; see cli/sudo/switch.h. */
#define SUDO_PROGRAM "/run/ephemeral-sudo/sudo"

/* Gives -1 and sets errno. */
MUST_CHECK int tools_add(struct seed *seed);
/* Adds all that tools_add would write. */
void tools_hash(struct hash *hash);
