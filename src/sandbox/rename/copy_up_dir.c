/*
 * Works through the mounted overlay, so the kernel's caches stay true. The slow part, copying the
 * files up, comes first and changes nothing that shows. Then the entries move into a twin, which
 * takes the emptied directory's place. No step replaces or removes the last name of a file.
 */
#include "sandbox/rename/copy_up_dir.h"

#include <errno.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"

struct holder {
	int parent, fd;
	char *name;
};

/* The first name that was moved of a file that has several. */
struct linked_file {
	uint64_t inode;
	dev_t device;
	char *path; /* below the holder */
};

struct copy_up {
	int holder;
	struct bucket {
		struct linked_file *items;
		size_t count, capacity;
	} linked[1024]; /* by inode */
};

static void copy_up_cleanup(struct copy_up *copy_up)
{
	for (size_t i = 0; i < LENGTH(copy_up->linked); i++) {
		ARRAY_EACH(linked, &copy_up->linked[i])
			free(linked->path);
		free(copy_up->linked[i].items);
	}
}

int copy_up_stat(int dir, const char *name, struct statx *status)
{
	return statx(dir, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT,
		     STATX_BASIC_STATS | STATX_MNT_ID, status);
}

/* Setting the access time that it has makes the kernel copy an entry up. Renews status. */
static int copy_up_file(int dir, const char *name, struct statx *status)
{
	const struct timespec times[2] = {
		{.tv_sec = status->stx_atime.tv_sec, .tv_nsec = status->stx_atime.tv_nsec},
		{.tv_nsec = UTIME_OMIT},
	};

	if (utimensat(dir, name, times, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return copy_up_stat(dir, name, status);
}

/*
 * For an entry that is already copied up. Overlayfs gives a merged directory a link count of 1;
 * btrfs gives that to every directory.
 */
static bool may_be_merged(const struct statx *status)
{
	return S_ISDIR(status->stx_mode) && status->stx_nlink == 1;
}

static int refuse(void)
{
	errno = EXDEV;
	return -1;
}

/* Refuses a tree that holds a mount, or is too deep for move_to_twin. */
static int copy_entries_up(int parent, const char *name, uint64_t mount)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(parent, name, "");
	struct statx status;

	while (tree_walk_next(&walk)) {
		if (copy_up_stat(walk.dir, walk.name, &status) < 0)
			continue;
		if (status.stx_mnt_id != mount)
			return refuse();
		/* A copy would no longer show which names belong together. */
		if (!S_ISDIR(status.stx_mode) && status.stx_nlink > 1)
			continue;
		if (copy_up_file(walk.dir, walk.name, &status) < 0 && errno != ENOENT)
			return -1;
		if (!may_be_merged(&status))
			continue;
		if (walk.depth > TWO_TREES_DEPTH_LIMIT)
			return refuse();
		tree_walk_enter(&walk);
	}
	return tree_walk_check(&walk);
}

static dev_t device_of(const struct statx *status)
{
	return makedev(status->stx_dev_major, status->stx_dev_minor);
}

static bool is_file(const struct linked_file *linked, const struct statx *status)
{
	return linked->inode == status->stx_ino && linked->device == device_of(status);
}

static int move(int from, int to, const char *name)
{
	return renameat2(from, name, to, name, RENAME_NOREPLACE);
}

static int link_to_first(const struct copy_up *copy_up, const struct linked_file *first, int from,
			 int to, const char *name)
{
	AUTO(fd) int dir = fs_open_parent(copy_up->holder, first->path);
	const char *first_name = path_name(first->path);
	struct statx moved;

	if (dir < 0 || copy_up_stat(dir, first_name, &moved) < 0)
		return -1;
	if (is_file(first, &moved))
		return move(from, to, name); /* it was in the upper layer already */
	if (linkat(dir, first_name, to, name, 0) < 0)
		return -1;
	if (unlinkat(from, name, 0) == 0)
		return 0;
	unlinkat(to, name, 0);
	return -1;
}

/* A copy-up would give each name a file of its own. So later names are linked to the first. */
static int move_linked(struct copy_up *copy_up, int from, int to, const char *path,
		       const struct statx *status)
{
	struct bucket *bucket = &copy_up->linked[status->stx_ino % LENGTH(copy_up->linked)];

	ARRAY_EACH(first, bucket)
		if (is_file(first, status))
			return link_to_first(copy_up, first, from, to, path_name(path));
	*ARRAY_PUSH(bucket) =
		(struct linked_file){status->stx_ino, device_of(status), text_copy(path)};
	return move(from, to, path_name(path));
}

static int move_to_twin(struct copy_up *copy_up, int parent, int twin_parent, const char *path);

static int move_entry(struct copy_up *copy_up, int from, int to, const char *path)
{
	const char *name = path_name(path);
	struct statx status;

	if (copy_up_stat(from, name, &status) < 0)
		return errno == ENOENT ? 0 : -1;
	if (!S_ISDIR(status.stx_mode))
		return status.stx_nlink > 1 ? move_linked(copy_up, from, to, path, &status)
					    : move(from, to, name);
	if (move(from, to, name) == 0)
		return 0;
	if (errno != EXDEV || copy_up_file(from, name, &status) < 0)
		return -1;
	return move_to_twin(copy_up, from, to, path);
}

/*
 * Other processes are shut out first. One that found a file gone might make it anew, or take the
 * half of the tree that it sees for the whole.
 */
static int move_entries(struct copy_up *copy_up, int dir, int twin, const char *path)
{
	AUTO(strings) struct strings names = {0};

	if (fchmod(dir, 0) < 0 || fs_list(dir, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *below = path_join(path, *name);

		if (move_entry(copy_up, dir, twin, below) < 0)
			return -1;
	}
	return 0;
}

/* The emptied directory goes; the topmost gives its place to its twin in the same step. */
static int move_to_twin(struct copy_up *copy_up, int parent, int twin_parent, const char *path)
{
	const char *name = path_name(path);
	AUTO(fd) int dir = fs_open_dir(parent, name);
	struct entry entry;

	if (dir < 0 || fs_stat(dir, "", &entry) < 0 ||
	    copy_entry(parent, name, twin_parent, name, &entry) < 0)
		return -1;

	AUTO(fd) int twin = fs_open_dir(twin_parent, name);

	if (twin < 0 || move_entries(copy_up, dir, twin, path) < 0 ||
	    copy_set_mtime(twin, NULL, entry.mtime) < 0 ||
	    (twin_parent == copy_up->holder ? renameat(twin_parent, name, parent, name)
					    : unlinkat(parent, name, AT_REMOVEDIR)) < 0)
		return -1;
	/* A process that stands in it needs the mode to get out by "..". */
	fchmod(dir, entry.mode & ALLPERMS);
	return 0;
}

/* What cannot go back stays in the twin. */
static void move_back(int twin_parent, int parent, const char *name)
{
	if (move(twin_parent, parent, name) == 0)
		return;

	AUTO(fd) int twin = fs_open_dir(twin_parent, name);
	AUTO(fd) int dir = fs_open(parent, name, O_PATH | O_DIRECTORY);
	AUTO(strings) struct strings names = {0};
	struct entry model, entry;

	if (twin < 0 || dir < 0 || fs_stat(twin, "", &model) < 0 || fs_stat(dir, "", &entry) < 0)
		return;
	/* What stays in the twin is taken back when the session is settled. */
	best_effort(fs_list(twin, &names));
	ARRAY_EACH(child, &names)
		move_back(twin, dir, *child);
	if (!(entry.mode & ACCESSPERMS))
		fchmodat(parent, name, model.mode & ALLPERMS, 0);
	unlinkat(twin_parent, name, AT_REMOVEDIR);
}

static int holder_make(struct holder *holder)
{
	for (unsigned serial = 0;; serial++) {
		AUTO(mem) char *name = text_format(COPY_UP_HOLDER "%u", serial);

		if (mkdirat(holder->parent, name, 0) == 0) {
			holder->name = text_copy(name);
			holder->fd = fs_open_dir(holder->parent, name);
			return holder->fd < 0 ? -1 : 0;
		}
		if (errno != EEXIST)
			return -1;
	}
}

/* One that is not empty is opened up, for the user to see. */
static void holder_cleanup(struct holder *holder)
{
	if (holder->name && unlinkat(holder->parent, holder->name, AT_REMOVEDIR) < 0)
		fchmod(holder->fd, S_IRWXU);
	fd_cleanup(&holder->fd);
	free(holder->name);
}

/* The kernel objects to a merged source before it objects to a target that is not empty. */
static bool is_merged(const struct holder *holder, const char *name)
{
	if (mkdirat(holder->fd, name, 0) < 0)
		return false;

	bool merged =
		renameat(holder->parent, name, holder->parent, holder->name) < 0 && errno == EXDEV;

	return unlinkat(holder->fd, name, AT_REMOVEDIR) == 0 && merged;
}

static int replace_by_twin(int parent, const char *name, int holder)
{
	AUTO(copy_up) struct copy_up copy_up = {.holder = holder};

	if (move_to_twin(&copy_up, parent, holder, name) == 0)
		return 0;
	move_back(holder, parent, name);
	return -1;
}

int copy_up_dir(int parent, const char *name)
{
	struct statx status;

	if (copy_up_stat(parent, name, &status) < 0 || copy_up_file(parent, name, &status) < 0)
		return -1;
	if (!may_be_merged(&status))
		return 0;

	AUTO(holder) struct holder holder = {.parent = parent, .fd = -1};

	if (holder_make(&holder) < 0)
		return -1;
	if (!is_merged(&holder, name))
		return 0;
	if (copy_entries_up(parent, name, status.stx_mnt_id) < 0)
		return -1;
	return replace_by_twin(parent, name, holder.fd);
}
