/* Faithful copies of single directory entries. On failure these give -1 and set errno. */
#pragma once

#include "base/fs/fs.h"

/* Copies the content of a regular file, keeping its holes, by reflink where that works. */
MUST_CHECK int copy_content(int from, int to, uint64_t size);
/* Gives to the attributes (see attrs.h), mode and mtime of from, which entry describes. */
MUST_CHECK int copy_metadata(int from, int to, const struct entry *entry);
/*
 * Creates to_name as a copy of from_name: a file, a symlink, a FIFO, a socket, or a directory
 * without its entries. Mode and mtime are taken from entry, which the caller may have adjusted.
 */
MUST_CHECK int copy_entry(int from_dir, const char *from_name, int to_dir, const char *to_name,
			  const struct entry *entry);
/* Sets the mtime of name, or of dir itself if name is NULL. */
MUST_CHECK int copy_set_mtime(int dir, const char *name, int64_t mtime);
