#include "sandbox/root/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"

/* Before 2.36, glibc does not know the new mount calls; from then on, the two headers clash. */
#ifndef MOUNT_ATTR_RDONLY
#include <linux/mount.h>
#endif
#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif

int mounts_new(int point, const char *type, unsigned long flags, const char *options)
{
	char path[FD_PATH_SIZE];

	return mount(type, fd_path(point, path), type, flags | MS_NOSUID, options);
}

int mounts_tmpfs(int point, mode_t mode)
{
	AUTO(mem) char *options = text_format("mode=%o", mode);

	return mounts_new(point, "tmpfs", MS_NODEV, options);
}

int mounts_resize_tmpfs(int root, uint64_t size)
{
	AUTO(mem) char *options = text_format("size=%ju", (uintmax_t)size);

	return mounts_new(root, "tmpfs", MS_REMOUNT | MS_NODEV, options);
}

static int set_attributes(int fd, unsigned flags, uint64_t attributes)
{
	struct mount_attr change = {.attr_set = attributes};

	return (int)syscall(SYS_mount_setattr, fd, "", AT_EMPTY_PATH | flags, &change,
			    sizeof(change));
}

int mounts_clone(int source, enum mount_limits limits)
{
	AUTO(fd)
	int tree = (int)syscall(SYS_open_tree, source, "",
				OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH);
	uint64_t attributes = MOUNT_ATTR_NOSUID;

	if (limits & MOUNT_READ_ONLY)
		attributes |= MOUNT_ATTR_RDONLY;
	if (!(limits & MOUNT_DEVICES))
		attributes |= MOUNT_ATTR_NODEV;
	if (tree < 0 || set_attributes(tree, AT_RECURSIVE, attributes) < 0)
		return -1;
	return fd_take(&tree);
}

int mounts_bind(int source, int point, enum mount_limits limits)
{
	AUTO(fd) int tree = source < 0 || point < 0 ? -1 : mounts_clone(source, limits);

	if (tree < 0)
		return -1;
	return (int)syscall(SYS_move_mount, tree, "", point, "",
			    MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int mounts_move(int root, const char *path)
{
	return (int)syscall(SYS_move_mount, root, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
}

int mounts_seal(int fd)
{
	return set_attributes(fd, 0, MOUNT_ATTR_RDONLY);
}
