#include "sandbox/remedy.h"

#include <fcntl.h>
#include <libmount.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "base/path.h"

/* Settings of the kernel that rule out unprivileged namespaces. */
static const struct {
	const char *path, *bad_value, *remedy;
} switches[] = {
	{"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
	 "user namespaces are switched off: sudo sysctl kernel.unprivileged_userns_clone=1"},
	{"/proc/sys/user/max_user_namespaces", "0\n",
	 "user namespaces are switched off: sudo sysctl user.max_user_namespaces=10000"},
	{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
	 "AppArmor restricts user namespaces: give ephemeral a profile that allows \"userns\", or "
	 "run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"},
};

static const struct {
	unsigned long magic;
	const char *name;
} unfit_for_uppers[] = {
	{OVERLAYFS_SUPER_MAGIC, "overlayfs"}, {NFS_SUPER_MAGIC, "NFS"},
	{ECRYPTFS_SUPER_MAGIC, "ecryptfs"},   {V9FS_MAGIC, "9p"},
	{MSDOS_SUPER_MAGIC, "FAT"},
};

static bool file_holds(const char *path, const char *text)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(bytes) struct bytes content = {0};

	return fd >= 0 && fd_read_all(fd, 64, &content) == 0 &&
	       text_equal(bytes_text(&content), text);
}

int remedy_for_namespaces(struct error *err)
{
	for (size_t i = 0; i < LENGTH(switches); i++)
		if (file_holds(switches[i].path, switches[i].bad_value))
			return error_hint(err, "%s", switches[i].remedy);
	if (err->code == ENOSPC)
		return error_hint(err, "a limit on namespaces is reached: see sysctl user");
	if (err->code == EPERM || err->code == EACCES)
		return error_hint(err, "a chroot or a container forbids it; with Docker, use "
				       "--security-opt seccomp=unconfined "
				       "--security-opt apparmor=unconfined");
	if (err->code == EINVAL || err->code == ENOSYS)
		return error_hint(err, "ephemeral needs Linux 5.15 or later, with user namespaces");
	return -1;
}

static char *find_mount_below(const char *dir)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
	struct libmnt_iter *iterator = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *mount;
	char *found = NULL;

	/* The host's mounts come first; the sandbox's own follow the second mount on "/". */
	for (int roots = 0; table && iterator && !found && roots < 2 &&
			    mnt_table_next_fs(table, iterator, &mount) == 0;) {
		const char *target = mnt_fs_get_target(mount);
		const char *rest = target ? path_below(target, dir) : NULL;

		roots += text_equal(target, "/");
		if (rest && *rest)
			found = text_copy(target);
	}
	mnt_free_iter(iterator);
	mnt_unref_table(table);
	return found;
}

static const char *unfit_filesystem(const char *upper)
{
	struct statfs status;

	if (!upper || statfs(upper, &status) < 0)
		return NULL;
	for (size_t i = 0; i < LENGTH(unfit_for_uppers); i++)
		if ((unsigned long)status.f_type == unfit_for_uppers[i].magic)
			return unfit_for_uppers[i].name;
	return NULL;
}

int remedy_for_overlay(struct error *err, const char *lower, const char *upper)
{
	AUTO(mem) char *inner = err->code == EINVAL ? find_mount_below(lower) : NULL;
	const char *unfit = unfit_filesystem(upper);

	if (inner) {
		(void)error_set(err, "cannot mount an overlay on %s: %s is a mount inside it",
				lower, inner);
		return error_hint(err, "unmount that, or choose a directory that holds no mount");
	}
	if (err->code == ENODEV)
		return error_hint(err, "the kernel has no overlayfs: sudo modprobe overlay");
	if (unfit)
		error_add_hint(err, "the state directory is on %s, which cannot hold a layer",
			       unfit);
	else if (err->code == EPERM || err->code == EACCES)
		return remedy_for_namespaces(err);
	if (!upper)
		return error_hint(err, "to run without it, use: --hide %s", lower);
	return error_hint(err, "name a directory on ext4, xfs or btrfs with --state-dir");
}

int remedy_for_proc(struct error *err)
{
	if (err->code != EPERM)
		return -1;
	return error_hint(err,
			  "parts of /proc are masked here, as in a container; with Docker, use "
			  "--security-opt systempaths=unconfined");
}
