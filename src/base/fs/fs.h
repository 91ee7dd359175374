/*
 * File operations confined beneath a directory descriptor. They follow no symlink, open no FIFO
 * and take relative paths of any length, so they are fit for trees that an agent wrote.
 * On failure they give -1 and set errno; the caller knows what to call the path.
 *
 * Opening a path that is not there gives FS_ABSENT. As a directory, FS_ABSENT is empty. The -1 of
 * any other failure is not: each call that is given it fails too.
 */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.h"

enum {
	FS_ABSENT = -2
};

/* What identifies one version of a directory entry. A mode of 0 means that there is none. */
struct entry {
	uint64_t inode, size;
	int64_t mtime, ctime, btime; /* nanoseconds; btime is 0 where it is not known */
	uint32_t links, owner, group;
	uint16_t mode;
	bool whiteout;	 /* a character device 0:0 */
	bool is_mounted; /* something is mounted here */
};

/* An empty path is dir itself. With AT_FDCWD, path may be absolute. */
MUST_CHECK int fs_open(int dir, const char *path, int flags);
MUST_CHECK int fs_open_dir(int dir, const char *path);
MUST_CHECK int fs_sync_dir(int dir, const char *path);
/* Opens a regular file for reading; anything else fails with EINVAL. */
MUST_CHECK int fs_open_file(int dir, const char *path);
/* Opens the directory that holds path; path_name() gives the rest. */
MUST_CHECK int fs_open_parent(int dir, const char *path);
/* Opens a directory, creating it and its parents with mode where they are missing. */
MUST_CHECK int fs_make_dirs(int dir, const char *path, mode_t mode);
/* For the user's own paths: resolves the symlinks in as much of an absolute path as exists. */
char *fs_real_path(const char *path) __attribute__((returns_nonnull));
/* Whether errno says that a path is not there: missing, or behind a file or a symlink. */
bool fs_is_missing(int code);

/*
 * Whether errno tells of trouble in the machine, and not about the file: that it is missing,
 * closed to the user, of another type, too large, or shorter than it was a moment ago.
 */
bool fs_is_fault(int code);
/* What is not there is no failure: it gives an entry of mode 0. */
MUST_CHECK int fs_stat(int dir, const char *path, struct entry *entry);
MUST_CHECK int fs_read(int dir, const char *path, size_t limit, struct bytes *out);
MUST_CHECK int fs_read_link(int dir, const char *path, struct bytes *out);
/* Adds the names in dir, sorted, without "." and "..". */
MUST_CHECK int fs_list(int dir, struct strings *names);
/* The same for only the directories in it. */
MUST_CHECK int fs_list_dirs(int dir, struct strings *names);
/* Calls visit for each name in dir, in no order. type is a DT_ value, never DT_UNKNOWN. */
MUST_CHECK int fs_each(int dir,
		       void (*visit)(const char *name, uint64_t inode, int type, void *context),
		       void *context);

/* Creates name, which must not exist, with exactly mode. */
MUST_CHECK int fs_create(int dir, const char *name, const void *data, size_t size, mode_t mode);
/* Replaces name durably, with mode 0600: after a crash it holds the old bytes or the new. */
MUST_CHECK int fs_save(int dir, const char *name, const void *data, size_t size);
/* The same, with the bytes that write puts into fd. */
typedef int fs_writer(int fd, void *context);
MUST_CHECK int fs_save_with(int dir, const char *name, fs_writer *write, void *context);

/* Remembers the last directory that it opened, for visiting many paths in tree order. */
struct cursor {
	int root; /* borrowed */
	int fd;
	char *path;
};

#define CURSOR_AT(root_fd) ((struct cursor){.root = (root_fd), .fd = -1})
/* The directory that holds path, borrowed until the next call. */
MUST_CHECK int cursor_parent(struct cursor *cursor, const char *path);
/* The same, after moving the cursor to root. */
MUST_CHECK int cursor_parent_in(struct cursor *cursor, int root, const char *path);
/* fs_stat through the cursor. */
MUST_CHECK int cursor_stat(struct cursor *cursor, const char *path, struct entry *entry);
/* Also forgets the directory, after which the cursor can be used again. */
void cursor_cleanup(struct cursor *cursor);
