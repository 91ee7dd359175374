#include "base/attrs.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

static bool belongs_to_file(const char *name)
{
	if (text_after(name, "user."))
		return !text_after(name, "user.overlay.");
	return text_after(name, "system.posix_acl_");
}

static int list_names(int fd, struct strings *names)
{
	ssize_t size = flistxattr(fd, NULL, 0);

	if (size <= 0)
		return size == 0 || errno == ENOTSUP ? 0 : -1;

	AUTO(mem) char *list = mem_zeroed((size_t)size + 1, 1);

	size = flistxattr(fd, list, (size_t)size);
	for (ssize_t at = 0; at < size; at += (ssize_t)strlen(list + at) + 1)
		if (belongs_to_file(list + at))
			strings_add(names, list + at);
	strings_sort(names);
	return size < 0 ? -1 : 0;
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
