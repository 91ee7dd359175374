#include "sandbox/tty/streams.h"

#include <limits.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "sandbox/channel.h"
#include "sandbox/root/mounts.h"

static const char *const stream_names[] = {"standard input", "standard output", "standard error"};

/* The descriptor's own mount belongs to the host's namespace, so the file is found by its name. */
static int reopen_read_only(int fd, const struct stat *status)
{
	char link[FD_PATH_SIZE], path[PATH_MAX] = "";
	struct stat found;

	if (readlink(fd_path(fd, link), path, sizeof(path) - 1) < 0)
		return -1;

	AUTO(fd) int file = fs_open(AT_FDCWD, path, O_PATH);

	if (file < 0 || fstat(file, &found) < 0 || found.st_dev != status->st_dev ||
	    found.st_ino != status->st_ino)
		return -1;

	AUTO(fd) int tree = mounts_clone(file, MOUNT_READ_ONLY);

	return tree < 0 ? -1 : open(fd_path(tree, link), O_RDONLY | O_CLOEXEC);
}

static int copy_to_memory(int fd)
{
	AUTO(fd) int copy = fd_from_memory("", 0);
	char block[65536];

	for (off_t at = 0; copy >= 0;) {
		ssize_t size = pread(fd, block, sizeof(block), at);

		if (size == 0)
			return fd_take(&copy);
		if (size < 0 || fd_write(copy, block, (size_t)size) < 0)
			break;
		at += size;
	}
	return -1;
}

/* Through /proc/self/fd, a file that was opened for reading can be opened again for writing. */
static int protect_file(int fd, const struct stat *status, int channel)
{
	char link[FD_PATH_SIZE];

	if (status->st_uid != geteuid() && access(fd_path(fd, link), W_OK) < 0)
		return 0;

	off_t offset = lseek(fd, 0, SEEK_CUR);
	AUTO(fd) int safe = reopen_read_only(fd, status);

	if (safe < 0)
		safe = copy_to_memory(fd);
	if (safe < 0 || (offset > 0 && lseek(safe, offset, SEEK_SET) < 0) || dup2(safe, fd) < 0)
		return -1;
	channel_send(channel, MESSAGE_STREAM, fd, safe);
	return 0;
}

static int guard(int fd, int channel, struct error *err)
{
	int flags = fcntl(fd, F_GETFL);
	struct stat status;

	if (flags < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "cannot use %s", stream_names[fd]);
	if (S_ISDIR(status.st_mode) || flags & O_PATH) {
		(void)error_set(err,
				"%s is a directory or a bare path, which would lead out of the "
				"sandbox",
				stream_names[fd]);
		return error_hint(err, "redirect it to a file, a pipe or /dev/null");
	}
	if (S_ISREG(status.st_mode) && (flags & O_ACCMODE) == O_RDONLY && status.st_nlink > 0 &&
	    protect_file(fd, &status, channel) < 0)
		return error_errno(err, "cannot make %s read-only", stream_names[fd]);
	return 0;
}

/* By way of copies, because one of fds may itself be among 0 to 2. */
static int install(const int fds[3])
{
	int copies[3], result = 0;

	for (int fd = 0; fd < 3; fd++)
		copies[fd] = fcntl(fds[fd], F_DUPFD_CLOEXEC, 3);
	for (int fd = 0; fd < 3; fd++) {
		if (copies[fd] < 0 || dup2(copies[fd], fd) < 0)
			result = -1;
		fd_cleanup(&copies[fd]);
	}
	return result;
}

int streams_guard(int channel, struct error *err)
{
	for (int fd = 0; fd < 3; fd++)
		if (guard(fd, channel, err) < 0)
			return -1;
	return 0;
}

int streams_take(const struct init_task *launch, struct error *err)
{
	if (!launch->sandbox->attached && install(launch->sandbox->fds) < 0)
		return error_errno(err, "cannot pass descriptors to the sandbox");
	return streams_guard(launch->channel, err);
}

int streams_open_terminal(const struct init_task *launch, struct error *err)
{
	const struct terminal_model *model = &launch->terminal;
	AUTO(fd) int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	AUTO(fd) int slave = -1;

	if (master < 0 || unlockpt(master) < 0 ||
	    (slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 ||
	    (model->has_modes && tcsetattr(slave, TCSANOW, &model->modes) < 0) ||
	    ioctl(slave, TIOCSWINSZ, &model->size) < 0 || ioctl(slave, TIOCSCTTY, 0) < 0)
		return error_errno(err, "cannot make a terminal for the sandbox");
	for (int fd = 0; fd < 3; fd++)
		if (model->replaces[fd] && dup2(slave, fd) < 0)
			return error_errno(err, "cannot make a terminal for the sandbox");
	channel_send(launch->channel, MESSAGE_TERMINAL, 0, master);
	return fd_take(&slave);
}
