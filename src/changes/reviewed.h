/*
 * Which entries of a session's upper layers are its work: all that a review would look at, and the
 * directories on the way there. Caches, logins and transcripts are not.
 */
#pragma once

#include "base/zone.h"
#include "changes/outside.h"

/* The zone of path in a layer, given its parent's. Work outside every rule counts as reviewed. */
enum zone reviewed_zone(const struct layout *layout, const struct outside *outside, int layer,
			enum zone parent, const char *path);
/* For a path of that zone. */
bool reviewed_has(const struct layout *layout, const struct outside *outside, int layer,
		  enum zone zone, const char *path);
