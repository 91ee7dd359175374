#include "base/fs/remove.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs/fs.h"

enum {
	REMOVED_ALONE = 500, /* before the tree counts as large */
	SWEEPERS = 8,
	SWEEP_DEPTH = 64
};

/* One process's share of the files in a directory. */
struct sweep {
	int dir, depth;
	uint64_t share;
};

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
	size_t removed;
	int top; /* the directory that holds the tree */
	const char *name;
};

static void sweep_entry(const char *name, uint64_t inode, int type, void *context)
{
	const struct sweep *sweep = context;

	if (type != DT_DIR && inode % SWEEPERS == sweep->share)
		unlinkat(sweep->dir, name, 0);
	if (type != DT_DIR || sweep->depth == SWEEP_DEPTH)
		return;

	AUTO(fd) int dir = fs_open_dir(sweep->dir, name);

	/* The descent removes what is left. */
	best_effort(
		fs_each(dir, sweep_entry, &(struct sweep){dir, sweep->depth + 1, sweep->share}));
}

/*
 * To free a file's blocks can mean a wait for the disk, and several can wait at once. This only
 * saves time: the descent removes what they leave, and reports what cannot be removed. They are
 * processes, because one that has had threads may be refused a user namespace.
 */
static void sweep_files(int dir, const char *name)
{
	pid_t parent = getpid(), sweepers[SWEEPERS];

	for (uint64_t share = 0; share < SWEEPERS; share++) {
		sweepers[share] = fork();
		if (sweepers[share] != 0)
			continue;
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
			sweep_entry(name, 0, DT_DIR, &(struct sweep){dir, 0, share});
		_exit(0);
	}
	for (size_t i = 0; i < SWEEPERS; i++)
		if (sweepers[i] > 0)
			TEMP_FAILURE_RETRY(waitpid(sweepers[i], NULL, 0));
}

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
	if (++descent->removed == REMOVED_ALONE)
		sweep_files(descent->top, descent->name);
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
	AUTO(descent) struct descent descent = {.fd = -1, .top = dir, .name = name};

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
