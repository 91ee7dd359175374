/*
 * The changes to one unit of files (see changes/units/unit_kinds.h) are committed whole or not at
 * all, and only onto the version that the session started from.
 */
#pragma once

#include "changes/changes.h"

/* Whether it is the first change of a unit, or of work whose place is taken. */
bool file_unit_starts_at(const struct changes *changes, const struct change *change);
/* The next change of the same one, or NULL. */
struct change *file_unit_next(const struct changes *changes, const struct change *change);
char *file_unit_path(const struct change *change) __attribute__((returns_nonnull));
/* Adds the path of each file of the unit that the session has in its layer, changed or not. */
void file_unit_list_own(const struct changes *changes, const struct change *first,
			struct strings *paths);
/* For a change that has a hold: a sentence, unescaped. */
char *file_unit_explain(const struct changes *changes, const struct change *first)
	__attribute__((returns_nonnull));
