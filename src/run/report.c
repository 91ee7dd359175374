#include "run/report.h"

#include <errno.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"

static int cannot_write(const char *path, struct error *err)
{
	return error_errno(err, "cannot write the report to %s", path);
}

/* The descriptor on which we were given the file for writing; FS_ABSENT if there is none. */
static int find_given(const struct stat *file)
{
	AUTO(fd) int dir = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(strings) struct strings names = {0};
	struct stat status;

	if (fs_list(dir, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		int fd = (int)strtol(*name, NULL, 10);

		if (fcntl(fd, F_GETFD) != 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
			continue;
		if (fstat(fd, &status) < 0)
			return -1;
		if (status.st_dev == file->st_dev && status.st_ino == file->st_ino)
			return fd;
	}
	return FS_ABSENT;
}

int report_check(const char *path, struct error *err)
{
	AUTO(mem) char *dir = path ? path_parent(path) : NULL;
	struct stat status;

	if (!path)
		return 0;
	if (stat(path, &status) < 0)
		return errno == ENOENT && access(dir, W_OK | X_OK) == 0 ? 0
									: cannot_write(path, err);
	if (S_ISDIR(status.st_mode)) {
		errno = EISDIR;
		return cannot_write(path, err);
	}
	return find_given(&status) >= 0 || access(path, W_OK) == 0 ? 0 : cannot_write(path, err);
}

int report_open(struct report *report, const char *path, struct error *err)
{
	struct stat status;
	int given = FS_ABSENT;

	report->path = path;
	if (!path)
		return 0;
	if (stat(path, &status) == 0)
		given = find_given(&status);
	else if (errno != ENOENT)
		return cannot_write(path, err);
	report->is_shared = given >= 0;
	if (given == FS_ABSENT)
		report->fd = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
	else if (given >= 0)
		report->fd = fcntl(given, F_DUPFD_CLOEXEC, 0);
	return report->fd < 0 ? cannot_write(path, err) : 0;
}

static int find_start(const struct report *report)
{
	struct stat status;

	if (fstat(report->fd, &status) < 0)
		return -1;
	if (!S_ISREG(status.st_mode))
		return 0;
	if (report->is_shared)
		return lseek(report->fd, 0, SEEK_END) < 0 ? -1 : 0;
	return ftruncate(report->fd, 0);
}

int report_write(struct report *report, struct error *err)
{
	if (report->fd < 0)
		return 0;
	if (find_start(report) < 0 ||
	    fd_write(report->fd, report->text.data, report->text.size) < 0 ||
	    close(fd_take(&report->fd)) < 0)
		return cannot_write(report->path, err);
	return 0;
}

void report_cleanup(struct report *report)
{
	fd_cleanup(&report->fd);
	bytes_cleanup(&report->text);
}
