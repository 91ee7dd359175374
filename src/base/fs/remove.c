#include "base/fs/remove.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs/tree_walk.h"

enum {
	LARGE_TREE = 500, /* entries */
	REMOVERS = 8
};

static void remove_share_of_files(int dir, const char *name, uint64_t share)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(dir, name, "");

	while (tree_walk_next(&walk)) {
		if (walk.type == DT_DIR)
			tree_walk_enter(&walk);
		else if (walk.inode % REMOVERS == share)
			unlinkat(walk.dir, walk.name, 0);
	}
}

/*
 * To free a file's blocks can mean a wait for the disk, and several can wait at once. This only
 * saves time: the caller removes what is left, and reports what cannot be removed. The removers are
 * processes, because one that has had threads may be refused a user namespace.
 */
static void remove_files_in_parallel(int dir, const char *name)
{
	pid_t parent = getpid(), removers[REMOVERS];

	for (uint64_t share = 0; share < REMOVERS; share++) {
		removers[share] = fork();
		if (removers[share] != 0)
			continue;
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
			remove_share_of_files(dir, name, share);
		_exit(0);
	}
	for (size_t i = 0; i < REMOVERS; i++)
		if (removers[i] > 0)
			TEMP_FAILURE_RETRY(waitpid(removers[i], NULL, 0));
}

/* Overlayfs makes its own directories with mode 0, and Go its module cache read-only. */
static int give_owner_access(int dir, const char *name)
{
	AUTO(fd) int handle = fs_open(dir, name, O_PATH | O_DIRECTORY);
	char link[FD_PATH_SIZE];
	struct stat status;

	if (handle < 0 || fstat(handle, &status) < 0)
		return -1;
	return (status.st_mode & S_IRWXU) == S_IRWXU ? 0 : chmod(fd_path(handle, link), S_IRWXU);
}

static int remove_entry(struct tree_walk *walk)
{
	int flags = walk->type == DT_DIR ? AT_REMOVEDIR : 0;

	if (unlinkat(walk->dir, walk->name, flags) == 0 || errno == ENOENT)
		return 0;

	bool has_entries = errno == ENOTEMPTY || errno == EEXIST;

	if (!has_entries || walk->is_leaving || give_owner_access(walk->dir, walk->name) < 0)
		return -1;
	tree_walk_enter_and_return(walk);
	return tree_walk_check(walk);
}

int remove_tree(int dir, const char *name)
{
	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;

	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, name, "");

	for (size_t count = 0; tree_walk_next(&walk); count++) {
		if (count == LARGE_TREE)
			remove_files_in_parallel(dir, name);
		if (remove_entry(&walk) < 0)
			return -1;
	}
	return tree_walk_check(&walk);
}
