/* The changes that the paths on a command line stand for. */
#pragma once

#include "changes/changes.h"

/*
 * Selects what lies at or below the absolute paths, and the units that they name. A path that
 * covers no change is an error.
 */
MUST_CHECK int selection_by_paths(struct changes *changes, const struct strings *paths,
				  struct error *err);
/* The same, but gives such a path; NULL if there is none. */
const char *selection_try_paths(struct changes *changes, const struct strings *paths);
/* For showing them: adds the other half of each rename. */
void selection_add_renames(struct changes *changes);
/* For discarding them: where a file's new name goes, its old one comes back. */
void selection_add_old_names(struct changes *changes);
/* Fails if only a part of a repository's refs and index, or of a unit of files, is selected. */
MUST_CHECK int selection_check_whole(const struct changes *changes, struct error *err);
/* A flag for each change, for the caller to free. */
bool *selection_as_flags(const struct changes *changes);
