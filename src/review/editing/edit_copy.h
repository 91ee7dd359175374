/*
 * A copy of one of the session's files, for the user's editor on the host. It lies in the store but
 * outside the session, so that no commit or discard takes an edit away that could not be written
 * back.
 */
#pragma once

#include "changes/changes.h"
#include "changes/threeway.h"

struct edit_copy {
	char *path; /* of the session's file */
	char *dir, *file;
	struct bytes base; /* the session's version that the copy stems from */
	struct bytes text; /* what the copy held when it was last read */
};

MUST_CHECK int edit_copy_make(struct edit_copy *copy, const struct changes *changes,
			      const char *path, struct error *err);
/* Runs $VISUAL or $EDITOR on it, at that line unless it is 0, and reads it. */
MUST_CHECK int edit_copy_edit(struct edit_copy *copy, uint32_t line, struct error *err);
/* Merges what the session has now into it. Gives an enum threeway_result but THREEWAY_FAILED. */
MUST_CHECK int edit_copy_merge(struct edit_copy *copy, const struct changes *changes,
			       struct error *err);
void edit_copy_remove(const struct edit_copy *copy);
/* Leaves the file where it is. */
void edit_copy_cleanup(struct edit_copy *copy);

/*
 * write_back.c: has a command in the session's sandbox replace the file, so that the overlay and
 * the baseline learn of it as of any other edit. Gives 1, or 0 if the file is no longer the base.
 * The session is no moment, and its record is fresh.
 */
MUST_CHECK int edit_copy_write_back(const struct edit_copy *copy, const struct session *session,
				    const char *launcher, struct error *err);
