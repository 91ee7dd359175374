/*
 * What "N changes" means, wherever a question or a message says it: as many as the review has lines
 * to take or leave. A rename is one change, a directory counts only where no entry speaks for it,
 * and all of git's commits, refs and index are one together.
 */
#pragma once

#include "changes/renames/deltas.h"

/* Whether it belongs to the one change that git's history is. */
bool count_is_history(const struct changes *changes, const struct change *change);
/* Whether it is a change of its own. deltas are those of all changes. */
bool count_has_delta(const struct deltas *deltas, const struct delta *delta);

/* chosen has a flag for each item. deltas are those of all changes. */
size_t count_among(const struct deltas *deltas, const bool *chosen);
/* Reads files to find the renames, so it comes before a commit or a discard. A fault is noted. */
size_t count_selected(const struct selection *selection);
