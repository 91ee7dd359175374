/* Lets the user edit a session's file, and brings the edit together with the command's own. */
#pragma once

#include "review/editing/edit_copy.h"

enum edit_outcome {
	EDIT_UNCHANGED,
	EDIT_WRITTEN,
	EDIT_MERGED
};

/*
 * Gives an enum edit_outcome, and removes the copy unless it holds an edit that was not written.
 * After anything but EDIT_UNCHANGED, the changes must be read again. The caller holds no lock.
 */
MUST_CHECK int editor_run(struct edit_copy *copy, uint32_t line, struct session *session,
			  struct changes *changes, struct error *err);
