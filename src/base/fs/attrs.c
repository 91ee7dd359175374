#include "base/fs/attrs.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fd.h"

/* Linux 6.13. The calls since 5.1 have the same order on every architecture. */
#define LISTXATTRAT (SYS_openat2 + 28)

enum {
	USUAL_LIST_SIZE = 256
};

static bool belongs_to_file(const char *name)
{
	if (text_after(name, "user."))
		return !text_after(name, "user.overlay.");
	return text_after(name, "system.posix_acl_");
}

static void add_names(const char *list, ssize_t size, struct strings *names)
{
	for (ssize_t at = 0; at < size; at += (ssize_t)strlen(list + at) + 1)
		if (belongs_to_file(list + at))
			strings_add(names, list + at);
	strings_sort(names);
}

static int list_names(int fd, struct strings *names)
{
	char usual[USUAL_LIST_SIZE];
	AUTO(mem) char *longest = NULL;
	ssize_t size = flistxattr(fd, usual, sizeof(usual));

	if (size < 0 && errno == ERANGE) {
		longest = mem_resize(NULL, XATTR_LIST_MAX, 1);
		size = flistxattr(fd, longest, XATTR_LIST_MAX);
	}
	if (size < 0)
		return errno == ENOTSUP ? 0 : -1;
	add_names(longest ? longest : usual, size, names);
	return 0;
}

bool attrs_are_absent(int dir, const char *name)
{
	AUTO(strings) struct strings names = {0};
	char list[USUAL_LIST_SIZE];
	ssize_t size = syscall(LISTXATTRAT, dir, name, AT_SYMLINK_NOFOLLOW, list, sizeof(list));

	add_names(list, size, &names);
	return size >= 0 && names.count == 0;
}

int attrs_has_foreign(int dir, const char *name)
{
	char usual[USUAL_LIST_SIZE];
	AUTO(mem) char *longest = NULL;
	ssize_t size = syscall(LISTXATTRAT, dir, name, AT_SYMLINK_NOFOLLOW, usual, sizeof(usual));

	if (size < 0) {
		char link[FD_PATH_SIZE];
		AUTO(mem) char *path = text_format("%s/%s", fd_path(dir, link), name);

		longest = mem_resize(NULL, XATTR_LIST_MAX, 1);
		size = llistxattr(path, longest, XATTR_LIST_MAX);
	}
	if (size < 0)
		return errno == ENOTSUP ? 0 : -1;

	const char *list = longest ? longest : usual;

	for (const char *attr = list; attr < list + size; attr += strlen(attr) + 1)
		if (text_after(attr, "user.overlay.") || text_equal(attr, "security.capability"))
			return 1;
	return 0;
}

int attrs_read(int fd, struct bytes *out)
{
	enum {
		VALUE_MAX = 65536
	};
	AUTO(strings) struct strings names = {0};

	if (list_names(fd, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *value = mem_resize(NULL, VALUE_MAX, 1);
		ssize_t size = fgetxattr(fd, *name, value, VALUE_MAX);
		uint32_t stored = htole32((uint32_t)size);

		if (size < 0)
			return -1;
		bytes_add_field(out, *name);
		bytes_add(out, &stored, sizeof(stored));
		bytes_add(out, value, (size_t)size);
	}
	return 0;
}

int attrs_write(int fd, const struct bytes *attrs)
{
	AUTO(strings) struct strings present = {0};
	AUTO(strings) struct strings wanted = {0};
	int left = 0;

	if (list_names(fd, &present) < 0)
		return -1;
	for (size_t at = 0; at < attrs->size;) {
		const char *name = attrs->data + at;
		uint32_t size = 0;

		at += strlen(name) + 1 + sizeof(size);
		if (at <= attrs->size)
			memcpy(&size, attrs->data + at - sizeof(size), sizeof(size));
		size = le32toh(size);
		if (at + size > attrs->size) {
			errno = EBADMSG;
			return -1;
		}
		if (fsetxattr(fd, name, attrs->data + at, size, 0) < 0) {
			if (errno != EINVAL || text_after(name, "user."))
				return -1;
			left = 1;
		}
		strings_add(&wanted, name);
		at += size;
	}
	ARRAY_EACH(name, &present)
		if (!strings_contain(&wanted, *name) && fremovexattr(fd, *name) < 0)
			return -1;
	return left;
}
