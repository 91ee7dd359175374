/*
 * Exchanges a slot with a name on the host, where either may be empty. At no moment is a file
 * missing that both have. On failure these give -1 and set errno.
 */
#pragma once

#include "base/fs/fs.h"

/* The modes say what each side is expected to hold; 0 for nothing. It never overwrites. */
MUST_CHECK int swap_entries(int slots, const char *slot, uint32_t slot_mode, int dir,
			    const char *name, uint32_t mode);
/* Completes or takes back an exchange that was done in several steps and interrupted. */
MUST_CHECK int swap_repair(int slots, const char *slot, int dir, const char *name);
