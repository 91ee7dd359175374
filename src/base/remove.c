#include "base/remove.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"

/* One directory on the way down. No descriptor is held, so depth costs only memory. */
struct level {
	struct strings
		pending; /* subdirectories that are not empty yet; the last is being emptied */
	uint64_t inode;
};

struct descent {
	struct level *items;
	size_t count, capacity;
	int fd;
	int failure;
};

static void descent_cleanup(struct descent *descent)
{
	ARRAY_EACH(level, descent)
		strings_cleanup(&level->pending);
	free(descent->items);
	fd_cleanup(&descent->fd);
}

static void remove_or_defer(const char *name, uint64_t inode, int type, void *context)
{
	struct descent *descent = context;

	(void)inode;
	if (unlinkat(descent->fd, name, type == DT_DIR ? AT_REMOVEDIR : 0) == 0 || errno == ENOENT)
		return;
	if (type == DT_DIR && (errno == ENOTEMPTY || errno == EEXIST))
		strings_add(&descent->items[descent->count - 1].pending, name);
	else
		descent->failure = errno;
}

static int descend(struct descent *descent, int dir, const char *name)
{
	AUTO(fd) int handle = fs_open(dir, name, O_PATH | O_DIRECTORY);
	char link[FD_PATH_SIZE];
	struct stat status;

	if (handle < 0 || fstat(handle, &status) < 0)
		return -1;
	if ((status.st_mode & S_IRWXU) != S_IRWXU && chmod(fd_path(handle, link), S_IRWXU) < 0)
		return -1;
	fd_cleanup(&descent->fd);
	descent->fd = fs_open_dir(handle, "");
	ARRAY_PUSH(descent)->inode = status.st_ino;
	if (descent->fd < 0 || fs_each(descent->fd, remove_or_defer, descent) < 0)
		return -1;
	errno = descent->failure;
	return descent->failure ? -1 : 0;
}

/* Leaves an emptied directory and removes it. ".." is checked, in case the tree was moved. */
static int ascend(struct descent *descent)
{
	int parent = openat(descent->fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct level *level = &descent->items[descent->count - 1];
	struct stat status;

	fd_cleanup(&descent->fd);
	descent->fd = parent;
	if (parent < 0 || fstat(parent, &status) < 0)
		return -1;
	if (status.st_ino != level->inode) {
		errno = ESTALE;
		return -1;
	}

	AUTO(mem) char *name = level->pending.items[--level->pending.count];

	return unlinkat(parent, name, AT_REMOVEDIR);
}

int remove_tree(int dir, const char *name)
{
	AUTO(descent) struct descent descent = {.fd = -1};

	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR || descend(&descent, dir, name) < 0)
		return -1;
	for (;;) {
		struct strings *pending = &descent.items[descent.count - 1].pending;

		if (pending->count > 0) {
			if (descend(&descent, descent.fd, pending->items[pending->count - 1]) < 0)
				return -1;
			continue;
		}
		strings_cleanup(pending);
		if (--descent.count == 0)
			return unlinkat(dir, name, AT_REMOVEDIR);
		if (ascend(&descent) < 0)
			return -1;
	}
}
