/*
 * One version of a file: its entry, and where its content is. The host's side of a change is one,
 * and so are the session's, the result of a merge, and what an undo puts back. Whoever reads
 * through these functions need not know which. On failure they give -1 and set errno.
 */
#pragma once

#include "base/fs/fs.h"
#include "base/hash.h"

/* It owns nothing, and is passed by value. */
struct version {
	int dir;	  /* may be FS_ABSENT */
	const char *path; /* relative to dir; "" for dir itself */
	struct entry entry;
	/* If set, a regular file's bytes. Its extended attributes are still those at path. */
	const struct bytes *content;
};

static inline struct version version_at(int dir, const char *path, const struct entry *entry)
{
	return (struct version){.dir = dir, .path = path, .entry = *entry};
}

/* What is at path now. As with fs_stat, nothing is no failure. */
MUST_CHECK int version_find(struct version *version, int dir, const char *path);
/* Opens the bytes of a regular file. */
MUST_CHECK int version_open(struct version version);
/* Adds the bytes of a regular file, or the target of a symlink. Any other entry has none. */
MUST_CHECK int version_read(struct version version, size_t limit, struct bytes *out);
/* Adds the attributes (see attrs.h) of a regular file or a directory. */
MUST_CHECK int version_read_attrs(struct version version, struct bytes *attrs);
/* Does both of these without holding the content: that goes into hash. Gives its size. */
MUST_CHECK int64_t version_hash(struct version version, struct hash *hash, struct bytes *attrs);
/* Creates name in dir as a copy, with the mode and mtime of the version's entry. */
MUST_CHECK int version_copy(struct version version, int dir, const char *name);
/* Whether nothing has happened at its path since its entry was taken. A fault is noted. */
bool version_is_current(struct version version);

bool entry_same_type(const struct entry *a, const struct entry *b);
/* By inode, mode, size and mtime: all of which a rename leaves as they are. */
bool entry_same_version(const struct entry *a, const struct entry *b);
/* By the ctime too, which no program can set. */
bool entry_is_untouched(const struct entry *then, const struct entry *now);
/* Whether nothing has happened to it since time. */
bool entry_is_older(const struct entry *entry, int64_t time);
