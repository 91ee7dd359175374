/* Turns the whiteout of a directory into a directory of whiteouts, so that one of them can go. */
#pragma once

#include "overlay/lowers.h"

/*
 * name is in the directories upper and host, and inside is what the lower layers have in it. It
 * happens in one step. Gives -1 and sets errno.
 */
MUST_CHECK int unfold_whiteout(const struct session *session, int upper, int host,
			       const struct lowers *inside, const char *name);
