/* Keeps what the user rejected as a file from arriving in history unasked. */
#pragma once

#include "changes/changes.h"
#include "changes/selection.h"

/* Fills the list of each repository, and adds a notice. */
MUST_CHECK int rejections_find(struct changes *changes, struct error *err);
/* Before the selected files are discarded: notes the versions of them that stay in git. */
MUST_CHECK int rejections_note(const struct selection *discarded, struct error *err);
/*
 * Adds the paths that are rejected, or that the selection leaves in whole or in part, and of which
 * a selected repository's commits or index hold a version.
 */
void rejections_list(const struct selection *selection, struct strings *paths);
