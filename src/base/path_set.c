#include "base/path_set.h"

#include "base/path.h"

static int compare(const void *a, const void *b)
{
	return path_compare(*(char *const *)a, *(char *const *)b);
}

struct path_set path_set_of(const struct strings *paths)
{
	AUTO(strings) struct strings sorted = {0};
	struct path_set set = {0};

	ARRAY_EACH(path, paths)
		strings_add(&sorted, *path);
	mem_sort(sorted.items, sorted.count, sizeof(char *), compare);
	ARRAY_EACH(path, &sorted)
		if (path == sorted.items || !text_equal(*path, path[-1]))
			strings_add(&set.paths, *path);
	return set;
}

static struct path_table table_of(const struct path_set *set)
{
	return (struct path_table){set->paths.items, set->paths.count, sizeof(char *)};
}

ptrdiff_t path_set_covering(const struct path_set *set, const char *path)
{
	return path_table_covering(table_of(set), path);
}

bool path_set_reaches_into(const struct path_set *set, const char *dir)
{
	size_t after = path_table_position(table_of(set), dir);

	return (after > 0 && text_equal(set->paths.items[after - 1], dir)) ||
	       (after < set->paths.count && path_below(set->paths.items[after], dir));
}

void path_set_cleanup(struct path_set *set)
{
	strings_cleanup(&set->paths);
}
