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
	if (path_is_plain(path))
		return text_copy(path);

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
	for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		const char *rest = slash + 1;

		for (int dots = 0; dots < 2 && *rest == '.'; dots++)
			rest++;
		if (*rest == '/' || *rest == '\0')
			return false;
	}
	return true;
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

/*
 * For the first length bytes of path. The items between two others begin with all that both share
 * with path, so those bytes are not compared again.
 */
static size_t position_of(struct path_table table, const char *path, size_t length)
{
	size_t low = 0, high = table.count, low_shares = 0, high_shares = 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		size_t at = low_shares < high_shares ? low_shares : high_shares;
		const char *item = path_at(table, middle);

		while (at < length && item[at] == path[at])
			at++;
		if (rank((unsigned char)item[at]) <=
		    (at < length ? rank((unsigned char)path[at]) : 0)) {
			low = middle + 1;
			low_shares = at;
		} else {
			high = middle;
			high_shares = at;
		}
	}
	return low;
}

size_t path_table_position(struct path_table table, const char *path)
{
	return position_of(table, path, strlen(path));
}

ptrdiff_t path_table_covering(struct path_table table, const char *path)
{
	for (size_t length = strlen(path); (table.count = position_of(table, path, length)) > 0;) {
		const char *before = path_at(table, --table.count);

		if (path_below(path, before))
			return (ptrdiff_t)table.count;
		/* An item that covers path also covers all between the two, so it lies above both.
		 */
		length = 0;
		for (size_t i = 0; path[i] && path[i] == before[i]; i++)
			if (path[i] == '/')
				length = i ? i : 1;
	}
	return -1;
}
