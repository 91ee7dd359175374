#include "base/fs/copy.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fs/attrs.h"
#include "base/userns.h"

enum {
	BLOCK = 65536
};

static int copy_by_reading(int from, int to, off_t at, off_t end)
{
	char block[BLOCK];

	if (lseek(to, at, SEEK_SET) < 0)
		return -1;
	while (at < end) {
		ssize_t n = pread(from, block, end - at < BLOCK ? (size_t)(end - at) : BLOCK, at);

		if (n == 0)
			errno = ENODATA; /* it shrank */
		if (n <= 0 || fd_write(to, block, (size_t)n) < 0)
			return -1;
		at += n;
	}
	return 0;
}

static int copy_range(int from, int to, off_t at, off_t end)
{
	while (at < end) {
		off_t in = at, out = at;
		ssize_t n = copy_file_range(from, &in, to, &out, (size_t)(end - at), 0);

		/* It does not cross filesystems. A real fault shows again in the plain copy. */
		if (n <= 0)
			return copy_by_reading(from, to, at, end);
		at += n;
	}
	return 0;
}

int copy_content(int from, int to, uint64_t size)
{
	if (size <= 4096)
		return size == 0 ? 0 : copy_by_reading(from, to, 0, (off_t)size);
	if (ioctl(to, FICLONE, from) == 0)
		return 0;
	for (off_t at = 0; at < (off_t)size;) {
		off_t start = lseek(from, at, SEEK_DATA);

		if (start < 0 && errno == ENXIO)
			break;
		at = start < 0 ? -1 : lseek(from, start, SEEK_HOLE);
		if (at < 0 || copy_range(from, to, start, at) < 0)
			return -1;
	}
	return ftruncate(to, (off_t)size);
}

int copy_set_mtime(int dir, const char *name, int64_t mtime)
{
	struct timespec times[2] = {
		{.tv_nsec = UTIME_OMIT},
		{.tv_sec = mtime / 1000000000, .tv_nsec = mtime % 1000000000},
	};

	if (times[1].tv_nsec < 0) {
		times[1].tv_nsec += 1000000000;
		times[1].tv_sec--;
	}
	return name ? utimensat(dir, name, times, AT_SYMLINK_NOFOLLOW) : futimens(dir, times);
}

int copy_metadata(int from, int to, const struct entry *entry)
{
	AUTO(bytes) struct bytes attrs = {0};
	int left = attrs_read(from, &attrs) < 0 ? -1 : attrs_write(to, &attrs);

	/* The mode comes last: user attributes need write permission, and an ACL changes it. */
	if (left < 0 || (left && userns_copy_acls(from, to) < 0) ||
	    fchmod(to, entry->mode & ALLPERMS) < 0)
		return -1;
	return copy_set_mtime(to, NULL, entry->mtime);
}

static int copy_file(int from_dir, const char *from_name, int to_dir, const char *to_name,
		     const struct entry *entry)
{
	AUTO(fd) int from = fs_open_file(from_dir, from_name);

	if (from < 0)
		return -1;

	AUTO(fd) int to = openat(to_dir, to_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (to < 0 || copy_content(from, to, entry->size) < 0 || copy_metadata(from, to, entry) < 0)
		return -1;
	return close(fd_take(&to));
}

static int copy_directory(int from_dir, const char *from_name, int to_dir, const char *to_name,
			  const struct entry *entry)
{
	AUTO(fd) int from = fs_open_dir(from_dir, from_name);

	if (from < 0 || mkdirat(to_dir, to_name, 0700) < 0)
		return -1;

	AUTO(fd) int to = fs_open_dir(to_dir, to_name);

	return to < 0 ? -1 : copy_metadata(from, to, entry);
}

int copy_entry(int from_dir, const char *from_name, int to_dir, const char *to_name,
	       const struct entry *entry)
{
	AUTO(bytes) struct bytes target = {0};

	if (S_ISREG(entry->mode))
		return copy_file(from_dir, from_name, to_dir, to_name, entry);
	if (S_ISDIR(entry->mode))
		return copy_directory(from_dir, from_name, to_dir, to_name, entry);
	if (S_ISLNK(entry->mode)) {
		if (fs_read_link(from_dir, from_name, &target) < 0 ||
		    symlinkat(bytes_text(&target), to_dir, to_name) < 0)
			return -1;
	} else if (!S_ISFIFO(entry->mode) && !S_ISSOCK(entry->mode)) {
		errno = ENOTSUP;
		return -1;
	} else if (mknodat(to_dir, to_name, entry->mode, 0) < 0 ||
		   fchmodat(to_dir, to_name, entry->mode & ALLPERMS, 0) < 0) {
		return -1;
	}
	return copy_set_mtime(to_dir, to_name, entry->mtime);
}
