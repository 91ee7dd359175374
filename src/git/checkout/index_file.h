/*
 * An index file of version 2 or 3, for changing what it remembers of its files' inodes and times.
 * Git can only do that by reading each file again. See gitformat-index(5).
 */
#pragma once

#include "base/error.h"
#include "base/fs/fs.h"

struct index_file {
	struct bytes data;
	size_t id_size; /* of an object's name, in bytes */
	size_t at;
	uint32_t left;
};

struct index_entry {
	const char *name;
	uint32_t mode;
	int64_t mtime;
	bool is_skipped; /* the work tree does not have it */
	const uint8_t *id;
	uint8_t *fields;
};

/* commit is any object name of the repository's. */
MUST_CHECK int index_file_load(struct index_file *index, const char *path, const char *commit,
			       struct error *err);
/* Whether the index at path has a version that can mark entries. A fault is noted. */
bool index_file_may_have_marks(const char *path);
/* Gives false after the last. */
bool index_file_next(struct index_file *index, struct index_entry *entry);
/* Makes the entry know its file as name in dir is now. Gives -1 and sets errno. */
MUST_CHECK int index_entry_restamp(const struct index_entry *entry, int dir, const char *name);
/* Creates name in dir. */
MUST_CHECK int index_file_save(struct index_file *index, int dir, const char *name,
			       struct error *err);
void index_file_cleanup(struct index_file *index);
