#include "run/system/seed.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/fs/copy.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "overlay/marks.h"

enum {
	STAMP_SIZE = 64
};

/* A directory's ctime changes with its list of names, and not with what lies deeper. */
static void make_stamp(const char *path, char stamp[STAMP_SIZE])
{
	struct stat status = {0};

	lstat(path, &status);
	snprintf(stamp, STAMP_SIZE, "%ju %jd.%ld", (uintmax_t)status.st_ino,
		 (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

void seed_depend_on(struct seed *seed, const char *path)
{
	char stamp[STAMP_SIZE];

	make_stamp(path, stamp);
	bytes_add_field(&seed->sources, path);
	bytes_add_field(&seed->sources, stamp);
}

bool seed_sources_are_current(struct bytes *sources)
{
	char stamp[STAMP_SIZE];
	size_t offset = 0;

	for (const char *path; (path = bytes_next(sources, &offset, '\0'));) {
		make_stamp(path, stamp);
		if (!text_equal(stamp, bytes_next(sources, &offset, '\0')))
			return false;
	}
	return true;
}

int seed_make_dir(const struct seed *seed, const char *path)
{
	AUTO(fd) int dir = fs_make_dirs(seed->root, path + 1, 0755);

	return dir < 0 ? -1 : 0;
}

int seed_make_opaque_dir(const struct seed *seed, const char *path)
{
	AUTO(fd)
	int parent = seed_make_dir(seed, path) < 0 ? -1 : fs_open_parent(seed->root, path + 1);

	return parent < 0 ? -1 : marks_set_opaque(parent, path_name(path));
}

/* Opens the directory for path, with nothing at that name. */
static int make_room(const struct seed *seed, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_make_dirs(seed->root, parent + 1, 0755);

	if (dir < 0 || (unlinkat(dir, path_name(path), 0) < 0 && errno != ENOENT))
		return -1;
	return fd_take(&dir);
}

int seed_write(const struct seed *seed, const char *path, const struct bytes *content, mode_t mode)
{
	AUTO(fd) int dir = make_room(seed, path);

	return dir < 0 ? -1 : fs_create(dir, path_name(path), content->data, content->size, mode);
}

int seed_link(const struct seed *seed, const char *path, const char *target)
{
	AUTO(fd) int dir = make_room(seed, path);

	return dir < 0 ? -1 : symlinkat(target, dir, path_name(path));
}

int seed_copy(struct seed *seed, const char *path)
{
	struct entry entry;

	seed_depend_on(seed, path);

	AUTO(fd) int from = fs_open_parent(AT_FDCWD, path);

	if (from < 0 || fs_stat(from, path_name(path), &entry) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	if (!S_ISREG(entry.mode) && !S_ISLNK(entry.mode))
		return 0;

	AUTO(fd) int to = make_room(seed, path);

	entry.mode = (entry.mode & ~(S_ISUID | S_ISGID)) | S_IWUSR;
	if (to < 0 || copy_entry(from, path_name(path), to, path_name(path), &entry) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	return 0;
}

/* The user's own are writable as they are. So a workspace or a state directory is never walked. */
static bool needs_twin(int dir, const char *name)
{
	struct stat status;

	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	return status.st_uid != geteuid() || status.st_gid != getegid();
}

int seed_add_skeleton(struct seed *seed, const char *path)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(AT_FDCWD, path, path);
	AUTO(cursor) struct cursor cursor = CURSOR_AT(seed->root);

	while (tree_walk_next(&walk)) {
		if (walk.type != DT_DIR || !needs_twin(walk.dir, walk.name))
			continue;

		if (faccessat(walk.dir, walk.name, R_OK | X_OK, 0) < 0) {
			if (seed_make_opaque_dir(seed, walk.path) < 0)
				return -1;
			continue;
		}

		int parent = cursor_parent(&cursor, walk.path + 1);

		if (mkdirat(parent, path_name(walk.path), 0755) < 0 && errno != EEXIST)
			return -1;
		seed_depend_on(seed, walk.path);
		tree_walk_enter(&walk);
	}
	return tree_walk_check(&walk);
}

int seed_copy_files_in(struct seed *seed, const char *path)
{
	seed_depend_on(seed, path);

	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, path, path);

	while (tree_walk_next(&walk))
		if (walk.type != DT_DIR && seed_copy(seed, walk.path) < 0)
			return -1;
	return tree_walk_check(&walk);
}
