#include "base/fs/remove.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fs/tree_walk.h"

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

	while (tree_walk_next(&walk))
		if (remove_entry(&walk) < 0)
			return -1;
	return tree_walk_check(&walk);
}
