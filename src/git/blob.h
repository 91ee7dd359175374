/* A blob is not the file: line-ending rules, encodings and filters stand between them. */
#pragma once

#include "base/hash.h"
#include "base/text.h"

/* Whether git may run the programs that the checkout's config names: they are the user's own. */
bool blob_may_filter(const char *work_tree);
/* Adds the blob as it is stored. */
bool blob_read_as_stored(const char *work_tree, const char *id, struct bytes *out);

/* The id that git gives this content. */
void blob_id(const struct bytes *content, bool sha256, char id[HASH_TEXT_SIZE]);
/* Whether id, of either length, names a file's content, as it is or with LF for each CRLF. */
bool blob_is_of_file(const char *id, const struct bytes *content);

/* Adds the next object that "git cat-file --batch" printed. Gives false where it had none. */
bool blob_next_of_batch(const struct bytes *batch, size_t *at, struct bytes *out);
