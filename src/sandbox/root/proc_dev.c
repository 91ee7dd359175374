#include "sandbox/root/proc_dev.h"

#include <sys/mount.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/remedy.h"
#include "sandbox/root/mounts.h"

static const char *const devices[] = {"null", "zero", "full", "random", "urandom", "tty"};

static const struct {
	const char *name, *target;
} device_links[] = {
	{"fd", "/proc/self/fd"},       {"stdin", "/proc/self/fd/0"}, {"stdout", "/proc/self/fd/1"},
	{"stderr", "/proc/self/fd/2"}, {"ptmx", "pts/ptmx"},
};

/* Uid 0 may write to these without any capability. */
static const char *const root_controls[] = {
	"proc/sys", "proc/sysrq-trigger", "proc/irq",  "proc/bus",
	"proc/fs",  "proc/acpi",	  "proc/scsi", "proc/mtrr"};

int proc_dev_mount_proc(int root, int point, struct error *err)
{
	if (mounts_new(point, "proc", MS_NODEV | MS_NOEXEC, NULL) < 0) {
		(void)error_errno(err, "cannot mount /proc");
		return remedy_for_proc(err);
	}
	/* Only for root: with a part of /proc covered, a nested sandbox cannot mount its own. */
	for (size_t i = 0; geteuid() == 0 && i < LENGTH(root_controls); i++) {
		AUTO(fd) int control = fs_open(root, root_controls[i], O_PATH);

		if (mounts_bind(control, control, MOUNT_READ_ONLY) < 0 && errno != ENOENT)
			return error_errno(err, "cannot protect /%s", root_controls[i]);
	}
	return 0;
}

/* A device can be written through a read-only mount, but its mode and owner cannot. */
static int add_device(int dev, const char *name)
{
	AUTO(mem) char *path = path_join("/dev", name);
	AUTO(fd) int source = fs_open(AT_FDCWD, path, O_PATH);

	if (source < 0)
		return errno == ENOENT ? 0 : -1;
	if (mknodat(dev, name, S_IFREG, 0) < 0)
		return -1;

	AUTO(fd) int point = fs_open(dev, name, O_PATH);

	return mounts_bind(source, point, MOUNT_READ_ONLY | MOUNT_DEVICES);
}

static int fill_dev(int dev)
{
	AUTO(fd) int pts = fs_make_dirs(dev, "pts", 0755);

	for (size_t i = 0; pts >= 0 && i < LENGTH(devices); i++)
		if (add_device(dev, devices[i]) < 0)
			return -1;
	for (size_t i = 0; pts >= 0 && i < LENGTH(device_links); i++)
		if (symlinkat(device_links[i].target, dev, device_links[i].name) < 0)
			return -1;
	return pts < 0 ? -1
		       : mounts_new(pts, "devpts", MS_NOEXEC,
				    "newinstance,ptmxmode=0666,mode=0600");
}

int proc_dev_mount_dev(int root, int point, struct error *err)
{
	AUTO(fd) int dev = mounts_tmpfs(point, 0755) < 0 ? -1 : fs_open(root, "dev", O_PATH);

	return dev < 0 || fill_dev(dev) < 0 ? error_errno(err, "cannot set up /dev") : 0;
}
