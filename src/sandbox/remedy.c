#include "sandbox/remedy.h"

#include <fcntl.h>
#include <libmount.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"
#include "session/filesystem.h"

#define LASTING "to make that last, put the setting in a file in /etc/sysctl.d"
#define DOCKER "with Docker, start the container with --security-opt "

enum {
	OLDEST_MAJOR = 5,
	OLDEST_MINOR = 15,
	AMPLE_NAMESPACES = 10000
};

/* Each has a limit of its own. */
static const char *const namespaces[] = {"user", "mnt", "pid", "ipc", "uts", "cgroup", "net"};

/* The first line of a file in /proc; empty if it cannot be read. */
static char *read_line(const char *path)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(bytes) struct bytes content = {0};

	if (fd < 0 || fd_read_all(fd, 4096, &content) < 0)
		return text_copy("");
	return text_copy_n(bytes_text(&content), strcspn(bytes_text(&content), "\n"));
}

static bool file_holds(const char *path, const char *text)
{
	AUTO(mem) char *line = read_line(path);

	return text_equal(line, text);
}

bool remedy_for_old_kernel(struct error *err)
{
	struct utsname system;
	char *rest;

	if (uname(&system) < 0)
		return false;

	long major = strtol(system.release, &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	if (major > OLDEST_MAJOR || (major == OLDEST_MAJOR && minor >= OLDEST_MINOR))
		return false;
	error_add_hint(err,
		       "ephemeral needs Linux %d.%d or later, and this is %s: upgrade the kernel",
		       OLDEST_MAJOR, OLDEST_MINOR, system.release);
	return true;
}

static int remedy_for_filter(struct error *err)
{
	error_add_hint(err, "a seccomp filter forbids it, as in a container");
	return error_hint(err, DOCKER "seccomp=unconfined");
}

int remedy_for_missing_call(struct error *err)
{
	return remedy_for_old_kernel(err) ? -1 : remedy_for_filter(err);
}

/* The kernel rejects these flags as invalid, so any other answer is a filter's. */
static bool filter_forbids_namespaces(void)
{
	return unshare(CLONE_NEWUSER | CLONE_PTRACE) < 0 && errno != EINVAL;
}

static int remedy_for_limit(struct error *err)
{
	for (size_t i = 0; i < LENGTH(namespaces); i++) {
		AUTO(mem)
		char *path = text_format("/proc/sys/user/max_%s_namespaces", namespaces[i]);

		if (!file_holds(path, "0"))
			continue;
		error_add_hint(
			err,
			"%s namespaces are switched off: sudo sysctl user.max_%s_namespaces=%d",
			namespaces[i], namespaces[i], AMPLE_NAMESPACES);
		return error_hint(err, LASTING);
	}

	AUTO(mem) char *limit = read_line("/proc/sys/user/max_user_namespaces");
	long long doubled = strtoll(limit, NULL, 10) * 2;

	error_add_hint(err, "your namespaces are used up: lsns shows the programs that hold them");
	/* A new user namespace starts without a limit, and does not show those around it. */
	if (doubled > INT32_MAX)
		return error_hint(err,
				  "or raise the limits that \"sysctl user\" lists, outside any "
				  "container");
	return error_hint(err, "or raise the limit: sudo sysctl user.max_user_namespaces=%lld",
			  doubled > AMPLE_NAMESPACES ? doubled : AMPLE_NAMESPACES);
}

/*
 * Under Ubuntu's restriction, a program without a profile may create a user namespace, and is then
 * moved to a profile that denies it every capability there.
 */
static bool remedy_for_apparmor(struct error *err)
{
	AUTO(mem) char *label = read_line("/proc/self/attr/apparmor/current");

	if (text_ends_with(label, "(enforce)") && !text_after(label, "unprivileged_userns")) {
		error_add_hint(err, "the AppArmor profile %s forbids it", label);
		error_add_hint(err, DOCKER "apparmor=unconfined");
		return true;
	}
	if (text_after(label, "ephemeral ") ||
	    !file_holds("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
		return false;

	AUTO(mem) char *self = realpath("/proc/self/exe", NULL);

	error_add_hint(err,
		       "AppArmor restricts user namespaces to programs with a profile; add ours:");
	error_add_hint(err,
		       "  sudo install -m 644 " PKGDATADIR "/apparmor/ephemeral /etc/apparmor.d");
	error_add_hint(err, "  sudo apparmor_parser -r /etc/apparmor.d/ephemeral");
	if (self && !path_below(self, "/usr"))
		error_add_hint(
			err,
			"it is contrib/apparmor/ephemeral in the sources, and covers /usr and "
			"/usr/local: add the path of %s as it says",
			self);
	return true;
}

static int remedy_for_refusal(struct error *err)
{
	if (filter_forbids_namespaces())
		return remedy_for_filter(err);
	if (file_holds("/proc/sys/kernel/unprivileged_userns_clone", "0")) {
		error_add_hint(err, "user namespaces are switched off: "
				    "sudo sysctl kernel.unprivileged_userns_clone=1");
		return error_hint(err, LASTING);
	}
	if (remedy_for_apparmor(err) || remedy_for_old_kernel(err))
		return -1;
	error_add_hint(err, "a chroot, a container or a security module forbids it");
	return error_hint(err, DOCKER "seccomp=unconfined --security-opt apparmor=unconfined");
}

int remedy_for_namespaces(struct error *err)
{
	if (err->code == ENOSPC)
		return remedy_for_limit(err);
	if (err->code == EPERM || err->code == EACCES)
		return remedy_for_refusal(err);
	if (err->code == EINVAL && !remedy_for_old_kernel(err))
		error_add_hint(err,
			       "the kernel lacks namespaces: use one built with CONFIG_USER_NS");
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

int remedy_for_state_dir(struct error *err)
{
	error_add_hint(err, "name a directory on ext4, xfs or btrfs with --state-dir DIR, or set "
			    "EPHEMERAL_STATE_DIR");
	return error_hint(err, "in a container, mount a volume for it");
}

int remedy_for_overlay(struct error *err, const char *lower, const char *upper)
{
	AUTO(mem) char *inner = err->code == EINVAL ? find_mount_below(lower) : NULL;

	if (inner) {
		(void)error_set(err, "cannot mount an overlay on %s: %s is a mount inside it",
				lower, inner);
		return error_hint(err, "unmount that, or choose a directory that holds no mount");
	}
	if (err->code == ENODEV)
		return error_hint(err, "the kernel has no overlayfs: sudo modprobe overlay");
	if (err->code == EPERM || err->code == EACCES)
		return remedy_for_namespaces(err);
	if (remedy_for_old_kernel(err))
		return -1;
	if (upper && filesystem_of(upper).flaw)
		return remedy_for_state_dir(err);
	if (err->code == EINVAL && text_equal(filesystem_of(lower).name, "overlayfs"))
		return error_hint(err,
				  "it is on an overlay already, and the kernel stacks only two: "
				  "in a container, put it on a volume");
	return upper ? remedy_for_state_dir(err)
		     : error_hint(err, "to run without it, use: --hide %s", lower);
}

int remedy_for_network(struct error *err)
{
	if (err->code == ENOSPC)
		error_add_hint(err, "raise the limit: sudo sysctl user.max_net_namespaces=10000");
	return error_hint(err, "--net host runs on this machine's network, where your local "
			       "services are in reach");
}

int remedy_for_proc(struct error *err)
{
	if (err->code != EPERM)
		return remedy_for_namespaces(err);
	error_add_hint(err, "parts of /proc are masked here, as in a container");
	error_add_hint(err, DOCKER "systempaths=unconfined");
	return error_hint(err, "with Podman, use --security-opt unmask=ALL");
}

int remedy_for_access(struct error *err)
{
	if (err->code != EACCES || geteuid() != 0)
		return -1;
	error_add_hint(err,
		       "in the sandbox, root cannot pass through another user's closed directory");
	return error_hint(err, "if the state directory is in one, as after \"sudo -E\", use "
			       "--state-dir /var/lib/ephemeral");
}
