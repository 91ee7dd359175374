#include "overlay/marks.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

#define OPAQUE "user.overlay.opaque"
#define ORIGIN "user.overlay.origin"
#define IMPURE "user.overlay.impure"

bool marks_is_opaque(int dir)
{
	char value = 0;

	if (dir == FS_ABSENT)
		return false;
	if (dir >= 0 && fgetxattr(dir, OPAQUE, &value, 1) >= 0)
		return value == 'y';
	if (dir >= 0 && (errno == ENODATA || errno == ERANGE || errno == ENOTSUP))
		return false;
	failure_note_read("a directory of the session's");
	return true;
}

bool marks_lies_in_opaque(int upper, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_open_dir(upper, parent);

	return *parent && (marks_is_opaque(dir) || marks_lies_in_opaque(upper, parent));
}

// NOLINTNEXTLINE(misc-no-recursion)
bool marks_is_touched(int upper, const char *path)
{
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	const char *rest = path + strlen(name);
	struct entry entry;

	if (!could_read(fs_stat(upper, name, &entry), path) || (entry.mode && !*rest))
		return true;
	if (!entry.mode)
		return false;

	AUTO(fd) int dir = fs_open_dir(upper, name);

	return dir == FS_ABSENT || marks_is_opaque(dir) || marks_is_touched(dir, rest + 1);
}

bool marks_is_copy(int dir, const char *name)
{
	AUTO(mem) char *path = text_format("/proc/self/fd/%d/%s", dir, name);

	return could_read(lgetxattr(path, ORIGIN, NULL, 0), name);
}

bool marks_has_origin(int fd)
{
	ssize_t size = fgetxattr(fd, ORIGIN, NULL, 0);

	return (size >= 0 || errno != ENOTSUP) && could_read(size, "a file of the session's");
}

int marks_set_origin(int fd)
{
	return fsetxattr(fd, ORIGIN, "", 0, XATTR_CREATE) < 0 && errno != EEXIST ? -1 : 0;
}

int marks_set_opaque(int dir, const char *name)
{
	AUTO(fd) int fd = fs_open_dir(dir, name);

	return fd < 0 ? -1 : fsetxattr(fd, OPAQUE, "y", 1, 0);
}

/* Without an origin, overlayfs would list the whiteouts if the host's directory went away. */
int marks_clear_opaque(int dir, const char *name)
{
	AUTO(fd) int fd = fs_open_dir(dir, name);

	if (fd < 0 || marks_set_origin(fd) < 0)
		return -1;
	return fremovexattr(fd, OPAQUE) < 0 && errno != ENODATA ? -1 : 0;
}

int marks_remove_all(int dir, const char *name)
{
	const char *const marks[] = {OPAQUE, ORIGIN, IMPURE};
	AUTO(fd) int fd = fs_open_dir(dir, name);

	for (size_t i = 0; fd >= 0 && i < LENGTH(marks); i++)
		if (fremovexattr(fd, marks[i]) < 0 && errno != ENODATA)
			return -1;
	return fd < 0 ? -1 : 0;
}

int marks_make_whiteout(int dir, const char *name)
{
	return mknodat(dir, name, S_IFCHR, 0) < 0 && errno != EEXIST ? -1 : 0;
}

int marks_copy(int from_dir, const char *from_name, int to_dir, const char *to_name)
{
	AUTO(mem) char *from = text_format("/proc/self/fd/%d/%s", from_dir, from_name);
	AUTO(mem) char *to = text_format("/proc/self/fd/%d/%s", to_dir, to_name);
	const char *const marks[] = {OPAQUE, ORIGIN};

	for (size_t i = 0; i < LENGTH(marks); i++) {
		char value[256]; /* an origin may hold a file handle */
		ssize_t size = lgetxattr(from, marks[i], value, sizeof(value));

		if (size < 0 && errno != ENODATA && errno != ENOTSUP)
			return -1;
		if (size >= 0 && lsetxattr(to, marks[i], value, (size_t)size, 0) < 0)
			return -1;
	}
	return 0;
}
