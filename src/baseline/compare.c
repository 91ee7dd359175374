#include "baseline/compare.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/attrs.h"
#include "baseline/baseline.h"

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

static bool same_target(int a_dir, int b_dir, const char *name)
{
	AUTO(bytes) struct bytes left = {0};
	AUTO(bytes) struct bytes right = {0};

	return could_read(fs_read_link(a_dir, name, &left), name) &&
	       could_read(fs_read_link(b_dir, name, &right), name) && bytes_equal(&left, &right);
}

bool compare_is_resized(int a_dir, int b_dir, const char *name, const struct entry *a,
			const struct entry *b)
{
	return S_ISREG(a->mode) && S_ISREG(b->mode) && a->size != b->size &&
	       attrs_are_absent(a_dir, name) && attrs_are_absent(b_dir, name);
}

static int open_entry(int dir, const char *name, bool is_file)
{
	int fd = is_file ? fs_open_file(dir, name) : fs_open_dir(dir, name);

	could_read(fd, name);
	return fd;
}

unsigned compare_entries(int a_dir, int b_dir, const char *name, const struct entry *a,
			 const struct entry *b)
{
	unsigned found = a->mode == b->mode ? 0 : DIFFER_MODE;
	bool is_file = S_ISREG(a->mode);

	if (!entry_same_type(a, b))
		return DIFFER_TYPE;
	if (S_ISLNK(a->mode))
		return same_target(a_dir, b_dir, name) ? 0 : DIFFER_CONTENT;
	if (!is_file && !S_ISDIR(a->mode))
		return found;

	AUTO(fd) int left = open_entry(a_dir, name, is_file);
	AUTO(fd) int right = open_entry(b_dir, name, is_file);

	if (left < 0 || right < 0)
		return found | (is_file ? DIFFER_CONTENT : 0);
	if (is_file && (a->size != b->size || !same_bytes(left, right, name, (off_t)a->size)))
		found |= DIFFER_CONTENT;
	return found | (same_attrs(left, right, name) ? 0 : DIFFER_ATTRS);
}
