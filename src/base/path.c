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
