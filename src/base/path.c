#include "base/path.h"

#include <string.h>

#include "base/text.h"

char *path_join(const char *dir, const char *name)
{
	size_t head = strlen(dir), tail = strlen(name);
	char *path = mem_resize(NULL, head + tail + 2, 1);

	memcpy(path, dir, head + 1);
	if (head > 0 && tail > 0 && dir[head - 1] != '/')
		path[head++] = '/';
	memcpy(path + head, name, tail + 1);
	return path;
}

const char *path_below(const char *path, const char *dir)
{
	const char *rest = text_after(path, dir);

	if (!rest || rest == path || *rest == '\0' || rest[-1] == '/')
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return text_copy("");
	return text_copy_n(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_absolute(const char *base, const char *path)
{
	AUTO(mem) char *whole = path[0] == '/' ? text_copy(path) : path_join(base, path);
	struct bytes clean = {0};
	char *rest = whole;

	for (char *name; (name = strsep(&rest, "/"));) {
		if (strcmp(name, "..") == 0 && clean.size > 0) {
			bytes_truncate(&clean, (size_t)(path_name(clean.data) - clean.data) - 1);
		} else if (*name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
			bytes_add(&clean, "/", 1);
			bytes_add_text(&clean, name);
		}
	}
	if (clean.size == 0)
		bytes_add_text(&clean, "/");
	return clean.data;
}

bool path_is_plain(const char *path)
{
	if (!path || *path != '/')
		return false;
	if (text_equal(path, "/"))
		return true;
	AUTO(mem) char *ended = text_format("%s/", path);

	return !strstr(ended, "//") && !strstr(ended, "/./") && !strstr(ended, "/../");
}

static int rank(unsigned char byte)
{
	if (byte == '/')
		return 1;
	return byte == '\0' ? 0 : byte + 1;
}

int path_compare(const char *a, const char *b)
{
	size_t left = strlen(a), right = strlen(b);

	/* The paths of one workspace begin alike, so this is where the time goes. */
	for (size_t words = (left < right ? left : right) / 8; words && !memcmp(a, b, 8); words--)
		a += 8, b += 8;
	while (*a && *a == *b)
		a++, b++;
	return rank((unsigned char)*a) - rank((unsigned char)*b);
}

static const char *path_at(struct path_table table, size_t index)
{
	const void *item = (const char *)table.items + index * table.item_size;

	return *(const char *const *)item;
}

size_t path_table_position(struct path_table table, const char *path)
{
	size_t low = 0, high = table.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (path_compare(path_at(table, middle), path) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

ptrdiff_t path_table_covering(struct path_table table, const char *path)
{
	table.count = path_table_position(table, path);
	if (table.count == 0)
		return -1;

	const char *before = path_at(table, table.count - 1);

	if (path_below(path, before))
		return (ptrdiff_t)table.count - 1;

	/* An item that covers path also covers all between the two, so it lies above both. */
	size_t shared = 0;

	for (size_t i = 0; path[i] && path[i] == before[i]; i++)
		if (path[i] == '/')
			shared = i ? i : 1;

	AUTO(mem) char *dir = text_copy_n(path, shared);

	table.count--;
	return path_table_covering(table, dir);
}
