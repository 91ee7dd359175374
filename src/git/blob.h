/* A blob is not the file: line-ending rules, encodings and filters stand between them. */
#pragma once

#include "base/text.h"

/* Whether git may run the programs that the checkout's config names: they are the user's own. */
bool blob_may_filter(const char *work_tree);
/* Adds the blob as it is stored. */
bool blob_read_as_stored(const char *work_tree, const char *id, struct bytes *out);

/* Adds the next object that "git cat-file --batch" printed. Gives false where it had none. */
bool blob_next_of_batch(const struct bytes *batch, size_t *at, struct bytes *out);
