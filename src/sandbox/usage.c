/* All is measured while the command changes it, so what cannot be read counts as nothing. */
#include "sandbox/usage.h"

#include <ctype.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/fs/fs.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "sandbox/root/mounts.h"

/* Init holds only a read-only mount of the directory, from which ".." leads nowhere. */
static int open_layer(struct storage *storage, const char *path, struct error *err)
{
	if (!path)
		return 0;

	AUTO(fd) int dir = fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY);
	int tree = dir < 0 ? -1 : mounts_clone(dir, MOUNT_READ_ONLY);

	if (tree < 0)
		return error_errno(err, "cannot watch the size of %s", path);
	*ARRAY_PUSH(&storage->layers) = tree;
	return 0;
}

int usage_open_layers(struct storage *storage, const struct sandbox *sandbox, struct error *err)
{
	for (size_t i = 0; i < sandbox->layout->layers.count; i++)
		if (open_layer(storage, sandbox->layers[i].upper, err) < 0 ||
		    open_layer(storage, sandbox->layers[i].work, err) < 0)
			return -1;
	if (open_layer(storage, sandbox->system.dir, err) < 0)
		return -1;
	return open_layer(storage, sandbox->also_counted, err);
}

int usage_add_tmpfs(struct storage *storage, int root, uint64_t most)
{
	const uint64_t spare = 1 << 20;
	struct statfs status;

	if (root < 0 || fstatfs(root, &status) < 0)
		return -1;
	*ARRAY_PUSH(&storage->memory) = root;
	return most < status.f_blocks * (uint64_t)status.f_frsize
		       ? mounts_resize_tmpfs(root, most + spare)
		       : 0;
}

static uint64_t bytes_of(const struct stat *status)
{
	return (uint64_t)status->st_blocks * S_BLKSIZE;
}

/* Each name of a file counts for its share. What cannot be read is measured in the next round. */
static uint64_t measure_tree(int root)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(root, "", "");
	uint64_t bytes = 0;
	struct stat status;

	while (tree_walk_next(&walk)) {
		if (fstatat(walk.dir, walk.name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    status.st_nlink == 0)
			continue;
		if (S_ISDIR(status.st_mode)) {
			bytes += bytes_of(&status);
			tree_walk_enter(&walk);
		} else {
			bytes += bytes_of(&status) / status.st_nlink;
		}
	}
	return bytes;
}

void usage_list_processes(const char *part, struct strings *paths)
{
	AUTO(fd) int proc = fs_open_dir(AT_FDCWD, "/proc");
	AUTO(strings) struct strings names = {0};

	best_effort(fs_list(proc, &names)); /* the next round measures again */
	ARRAY_EACH(name, &names)
		if (isdigit((unsigned char)**name) && !text_equal(*name, "1"))
			strings_take(paths, text_format("/proc/%s%s", *name, part));
}

/* A descriptor's link is writable if the descriptor is. A tmpfs counts its files by itself. */
static bool is_nameless_output(int dir, const char *name, struct stat *status)
{
	if (fstatat(dir, name, status, AT_SYMLINK_NOFOLLOW) < 0 || !(status->st_mode & S_IWUSR) ||
	    fstatat(dir, name, status, 0) < 0 || !S_ISREG(status->st_mode) || status->st_nlink > 0)
		return false;

	AUTO(fd) int file = openat(dir, name, O_PATH | O_CLOEXEC);
	struct statfs filesystem;

	return fstatfs(file, &filesystem) == 0 && filesystem.f_type != TMPFS_MAGIC;
}

static uint64_t measure_nameless(const char *descriptors, struct strings *seen)
{
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, descriptors);
	AUTO(strings) struct strings names = {0};
	uint64_t bytes = 0;

	best_effort(fs_list(dir, &names)); /* the next round measures again */
	ARRAY_EACH(name, &names) {
		struct stat status;

		if (!is_nameless_output(dir, *name, &status))
			continue;

		AUTO(mem)
		char *key =
			text_format("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);

		if (!strings_contain(seen, key)) {
			strings_add(seen, key);
			bytes += bytes_of(&status);
		}
	}
	return bytes;
}

uint64_t usage_of_storage(const struct storage *storage)
{
	AUTO(strings) struct strings processes = {0};
	AUTO(strings) struct strings seen = {0};
	struct statfs status;
	uint64_t bytes = 0;

	ARRAY_EACH(layer, &storage->layers)
		bytes += measure_tree(*layer);
	ARRAY_EACH(root, &storage->memory)
		if (fstatfs(*root, &status) == 0)
			bytes += (status.f_blocks - status.f_bfree) * (uint64_t)status.f_frsize;
	usage_list_processes("/fd", &processes);
	ARRAY_EACH(descriptors, &processes)
		bytes += measure_nameless(*descriptors, &seen);
	return bytes;
}

static uint64_t room_in(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) < 0 ? 0 : status.f_bfree * (uint64_t)status.f_frsize;
}

/* A session's layers are all on one filesystem. */
uint64_t usage_room(const struct storage *storage)
{
	uint64_t bytes = storage->layers.count > 0 ? room_in(storage->layers.items[0]) : 0;

	ARRAY_EACH(root, &storage->memory)
		bytes += room_in(*root);
	return bytes;
}

/* A task directory has two links, and one for each thread. */
uint64_t usage_of_processes(void)
{
	AUTO(strings) struct strings processes = {0};
	uint64_t count = 0;
	struct stat status;

	usage_list_processes("/task", &processes);
	ARRAY_EACH(tasks, &processes)
		if (stat(*tasks, &status) == 0 && status.st_nlink > 2)
			count += status.st_nlink - 2;
	return count;
}
