#include "archive/destination.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/fs.h"
#include "base/path.h"

enum {
	READER_POLL_MS = 10
};

static const struct {
	const char *suffix, *filter;
} kinds[] = {
	{".tar", NULL},	   {".tar.gz", "gzip"},	  {".tgz", "gzip"},
	{".tar.xz", "xz"}, {".tar.bz2", "bzip2"}, {".tar.zst", "zstd"},
};

static int find_filter(const char *path, const char **filter, struct error *err)
{
	AUTO(bytes) struct bytes known = {0};

	for (size_t i = 0; i < LENGTH(kinds); i++) {
		*filter = kinds[i].filter;
		if (text_ends_with(path, kinds[i].suffix))
			return 0;
		bytes_printf(&known, " %s", kinds[i].suffix);
	}
	(void)error_set(err, "cannot tell from its name what kind of archive %s is to be", path);
	return error_hint(err, "end it in one of%s, or give - for standard output", known.data);
}

static int cannot_write(const char *path, struct error *err)
{
	return error_errno(err, "cannot write the archive to %s",
			   text_equal(path, "-") ? "standard output" : path);
}

static char *directory_of(const char *path)
{
	return strchr(path, '/') ? path_parent(path) : text_copy(".");
}

/* A FIFO or a device is written to, not replaced. */
static bool is_stream(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/*
 * The archive and the report may share a device, such as /dev/null: nothing is read back from it.
 */
static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && !S_ISCHR(a->st_mode);
}

/* An import refuses an archive with anything before it, in it or after it. */
static int check_standard_output(struct error *err)
{
	int flags = fcntl(STDOUT_FILENO, F_GETFL);
	struct stat out, errors;

	if (isatty(STDOUT_FILENO)) {
		(void)error_set(err, "an archive is not written to a terminal");
		return error_hint(err, "name a file, or redirect standard output");
	}
	if (flags < 0 || fstat(STDOUT_FILENO, &out) < 0 || fstat(STDERR_FILENO, &errors) < 0)
		return cannot_write("-", err);
	if ((flags & O_ACCMODE) == O_RDONLY)
		return error_set(err, "cannot write the archive to standard output: it is closed");
	if (is_same_file(&out, &errors))
		return error_set(err, "the archive would be mixed with standard error, which goes "
				      "to the same place");
	if (S_ISREG(out.st_mode) && out.st_size > 0)
		return error_set(err, "the archive would be mixed with what the file on standard "
				      "output holds already");
	return 0;
}

bool destination_is(const char *output, const char *path)
{
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	AUTO(mem) char *absolute = path_absolute(cwd ? cwd : "/", output);
	bool is_standard = text_equal(output, "-");
	struct stat ours, other;

	if (!is_standard && text_equal(absolute, path))
		return true;
	return (is_standard ? fstat(STDOUT_FILENO, &ours) : stat(output, &ours)) == 0 &&
	       stat(path, &other) == 0 && is_same_file(&ours, &other);
}

int destination_check(const char *path, struct error *err)
{
	AUTO(mem) char *dir = directory_of(path);
	AUTO(mem) char *inside = path_join(dir, ".");
	const char *filter;
	struct stat status;

	if (text_equal(path, "-"))
		return check_standard_output(err);
	if (find_filter(path, &filter, err) < 0)
		return -1;

	bool exists = stat(path, &status) == 0;

	if (exists && S_ISDIR(status.st_mode))
		errno = EISDIR;
	else if ((exists || errno == ENOENT) && (!exists || access(path, W_OK) == 0) &&
		 (is_stream(path) || access(inside, W_OK | X_OK) == 0))
		return 0;
	return cannot_write(path, err);
}

static void name_staged(struct destination *destination)
{
	destination->staged =
		text_format(".ephemeral-export-%d-%llx", getpid(), (unsigned long long)clock_now());
}

/* The file is staged without a name, so that a kill leaves no half-written archive. */
static int open_staged(struct destination *destination)
{
	AUTO(mem) char *dir = directory_of(destination->path);

	destination->dir = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (destination->dir < 0)
		return -1;

	int fd = openat(destination->dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	name_staged(destination);
	return openat(destination->dir, destination->staged,
		      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

int destination_open(struct destination *destination, const char *path, struct error *err)
{
	destination->path = path;
	if (text_equal(path, "-"))
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (find_filter(path, &destination->filter, err) < 0)
		return -1;
	else if (is_stream(path))
		destination->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	else
		destination->fd = open_staged(destination);
	return destination->fd < 0 ? cannot_write(path, err) : 0;
}

static int link_staged(struct destination *destination)
{
	char self[FD_PATH_SIZE];

	if (destination->staged)
		return 0;
	name_staged(destination);
	return linkat(AT_FDCWD, fd_path(destination->fd, self), destination->dir,
		      destination->staged, AT_SYMLINK_FOLLOW);
}

/* A small archive fits into a pipe whole, even if its reader is about to give up. */
static int await_reader(int fd)
{
	struct pollfd pipe = {.fd = fd};
	struct stat status;
	int unread;

	if (fstat(fd, &status) < 0)
		return -1;
	while (S_ISFIFO(status.st_mode)) {
		if (ioctl(fd, FIONREAD, &unread) < 0)
			return -1;
		if (unread == 0)
			break;
		if (pipe.revents & POLLERR) {
			errno = EPIPE;
			return -1;
		}
		poll(&pipe, 1, READER_POLL_MS);
	}
	return 0;
}

/* A pipe or a terminal cannot be synced. */
static int sync_if_possible(int fd)
{
	return fsync(fd) == 0 || errno == EINVAL || errno == EROFS ? 0 : -1;
}

static int rename_into_place(const struct destination *destination)
{
	int dir = destination->dir;

	if (renameat(dir, destination->staged, dir, path_name(destination->path)) < 0)
		return -1;
	return fsync(dir) == 0 || errno == EINVAL ? 0 : -1;
}

/* The session may be discarded next, so the archive must outlast a power cut. */
int destination_publish(struct destination *destination, struct error *err)
{
	int dir = destination->dir;

	if (destination->awaits_reader && await_reader(destination->fd) < 0)
		return cannot_write(destination->path, err);

	if (sync_if_possible(destination->fd) < 0 || (dir >= 0 && link_staged(destination) < 0))
		return cannot_write(destination->path, err);
	if (close(fd_take(&destination->fd)) < 0 ||
	    (dir >= 0 && rename_into_place(destination) < 0))
		return cannot_write(destination->path, err);
	return 0;
}

void destination_cleanup(struct destination *destination)
{
	if (destination->staged)
		unlinkat(destination->dir, destination->staged, 0);
	free(destination->staged);
	fd_cleanup(&destination->fd);
	fd_cleanup(&destination->dir);
}
