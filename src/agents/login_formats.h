/* Judges a login file that the agent wrote against the host's. */
#pragma once

#include "base/text.h"

struct login_pair {
	const char *name;
	const struct bytes *ours, *theirs; /* theirs is empty if the host has none */
	bool host_changed;		   /* since both last had the same */
};

/*
 * Fills merged with what the host should have, or leaves it empty if the host's is to stay. Gives
 * the reason if any of ours is left out, else NULL.
 */
const char *login_formats_merge(const struct login_pair *pair, struct bytes *merged);
