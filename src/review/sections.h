/* Sorts deltas into the sections of a review, most important first. */
#pragma once

#include "changes/renames/deltas.h"

enum section {
	SECTION_SENSITIVE,
	SECTION_CONFLICTS,
	SECTION_CHANGES,
	SECTION_GIT,
	SECTION_ONLY_IN_GIT, /* has paths of git's content, and no change */
	SECTION_OUTSIDE,
	SECTION_IGNORED,
	SECTION_COUNT
};

extern const char *const section_titles[SECTION_COUNT];

/* The first section that it belongs in. */
enum section section_of(const struct changes *changes, const struct change *change);
/* Where it would be if it were neither sensitive nor a conflict. */
enum section section_by_place(const struct changes *changes, const struct change *change);
