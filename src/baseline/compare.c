#include "baseline/compare.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/attrs.h"

enum {
	BLOCK = 32768
};

static off_t next_data(int fd, off_t at, off_t size)
{
	off_t data = lseek(fd, at, SEEK_DATA);

	if (data < 0)
		return errno == ENXIO ? size : at;
	return data;
}

static bool same_bytes(int a, int b, const char *name, off_t size)
{
	char left[BLOCK], right[BLOCK];

	for (off_t at = 0; at < size;) {
		ssize_t n = pread(a, left, BLOCK, at);

		ssize_t m = n > 0 ? pread(b, right, BLOCK, at) : n;

		if (!could_read(m, name) || n == 0 || m != n || memcmp(left, right, (size_t)n) != 0)
			return false;
		at += n;
		if (at < size && left[n - 1] == 0) { /* perhaps a hole that both have */
			off_t in_a = next_data(a, at, size), in_b = next_data(b, at, size);

			at = in_a < in_b ? in_a : in_b;
		}
	}
	return true;
}

static bool same_attrs(int a, int b, const char *name)
{
	AUTO(bytes) struct bytes left = {0};
	AUTO(bytes) struct bytes right = {0};

	return could_read(attrs_read(a, &left), name) && could_read(attrs_read(b, &right), name) &&
	       bytes_equal(&left, &right);
}

static bool same_target(struct version own, struct version other)
{
	AUTO(bytes) struct bytes left = {0};
	AUTO(bytes) struct bytes right = {0};

	return could_read_own(version_read(own, SIZE_MAX, &left), own.path) &&
	       could_read(version_read(other, SIZE_MAX, &right), other.path) &&
	       bytes_equal(&left, &right);
}

bool compare_is_resized(struct version own, struct version other)
{
	if (!S_ISREG(own.entry.mode) || !S_ISREG(other.entry.mode) ||
	    own.entry.size == other.entry.size)
		return false;
	return attrs_are_absent(own.dir, own.path) && attrs_are_absent(other.dir, other.path);
}

static int open_either(struct version version)
{
	return S_ISREG(version.entry.mode) ? version_open(version)
					   : fs_open_dir(version.dir, version.path);
}

unsigned compare_versions(struct version own, struct version other)
{
	const struct entry *a = &own.entry, *b = &other.entry;
	unsigned found = a->mode == b->mode ? 0 : DIFFER_MODE;
	bool is_file = S_ISREG(a->mode);

	if (!entry_same_type(a, b))
		return DIFFER_TYPE;
	if (S_ISLNK(a->mode))
		return same_target(own, other) ? 0 : DIFFER_CONTENT;
	if (!is_file && !S_ISDIR(a->mode))
		return found;

	AUTO(fd) int left = open_either(own);
	bool has_left = could_read_own(left, own.path);
	AUTO(fd) int right = open_either(other);

	if (!could_read(right, other.path) || !has_left)
		return found | (is_file ? DIFFER_CONTENT : 0);
	if (is_file && (a->size != b->size || !same_bytes(left, right, own.path, (off_t)a->size)))
		found |= DIFFER_CONTENT;
	return found | (same_attrs(left, right, own.path) ? 0 : DIFFER_ATTRS);
}
