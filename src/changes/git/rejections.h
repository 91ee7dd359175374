/* Keeps what the user rejected as a file from arriving in history unasked. */
#pragma once

#include "changes/selection.h"

/* Fills repository->rejected, and adds a notice. */
MUST_CHECK int rejections_find(struct changes *changes, struct repository_change *repository,
			       struct error *err);
/* Before the selected files are discarded: notes the versions of them that stay in git. */
MUST_CHECK int rejections_note(const struct selection *discarded, struct error *err);
/*
 * Adds the paths that are rejected, or that the selection leaves in whole or in part, and of which
 * a selected repository's commits or index hold a version.
 */
MUST_CHECK int rejections_list(const struct selection *selection, struct strings *paths,
			       struct error *err);

/* Adds a notice of the files that the commits change and no change lists, such as the user's .env.
 */
void rejections_name_unlisted(struct changes *changes);
