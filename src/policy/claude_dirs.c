/*
 * A folder's name is its directory's path with dashes, so shop/api and shop-api have the same one.
 * A name that a neighbour of the workspace could have is not the workspace's.
 */
#include "policy/claude_dirs.h"

#include <fnmatch.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "policy/placeholders.h"

/* Claude Code makes these folders during a run, so they need not exist yet. */
#define WORKTREES ".claude/worktrees"

enum {
	TOP_LIMIT = 500,
	SHOWN_LIMIT = 16 /* each costs a layer */
};

struct folder {
	const char *name;
	int64_t mtime;
};

/* For each of names in dir: what its folder's name has after that of the workspace and a dash. */
static void add_tails(const char *dir, const struct strings *names, const char *stem,
		      struct strings *tails)
{
	ARRAY_EACH(name, names) {
		AUTO(mem) char *path = path_join(dir, *name);
		AUTO(mem) char *dashed = placeholder_dashed(path);
		const char *rest = text_after(dashed, stem);

		if (rest && *rest == '-')
			strings_add(tails, rest + 1);
	}
}

static bool extends(const char *name, const char *start)
{
	const char *rest = text_after(name, start);

	return rest && (!*rest || *rest == '-');
}

static bool is_contested(const char *tail, const struct strings *others)
{
	ARRAY_EACH(other, others)
		if (extends(tail, *other) || extends(*other, tail))
			return true;
	return false;
}

char *claude_dirs_pattern(const char *workspace)
{
	AUTO(mem) char *stem = placeholder_dashed(workspace);
	AUTO(mem) char *parent = path_parent(workspace);
	AUTO(fd) int inside = fs_open_dir(AT_FDCWD, workspace);
	AUTO(fd) int around = fs_open_dir(AT_FDCWD, parent);
	AUTO(strings) struct strings tops = {0};
	AUTO(strings) struct strings neighbours = {0};
	AUTO(strings) struct strings ours = {0};
	AUTO(strings) struct strings others = {0};
	AUTO(bytes) struct bytes choices = {0};

	strings_add(&tops, WORKTREES);
	could_read(fs_list_dirs(inside, &tops), workspace);
	add_tails(workspace, &tops, stem, &ours);
	could_read(fs_list(around, &neighbours), parent);
	add_tails(parent, &neighbours, stem, &others);
	strings_sort(&ours);
	for (size_t i = 0; i < ours.count && i < TOP_LIMIT; i++)
		if (!is_contested(ours.items[i], &others))
			bytes_printf(&choices, "%s%s", choices.size ? "|" : "", ours.items[i]);
	return choices.size ? text_format("%s?(-@(%s)?(-*))", stem, choices.data) : text_copy(stem);
}

static int newest_first(const void *a, const void *b)
{
	int64_t left = ((const struct folder *)a)->mtime, right = ((const struct folder *)b)->mtime;

	return (left < right) - (left > right);
}

void claude_dirs_find(const char *dir, const char *pattern, struct strings *names)
{
	AUTO(fd) int fd = fs_open_dir(AT_FDCWD, dir);
	AUTO(strings) struct strings all = {0};
	struct entry entry;
	size_t count = 0;

	could_read(fs_list(fd, &all), dir);

	AUTO(mem) struct folder *folders = mem_zeroed(all.count + 1, sizeof(*folders));

	ARRAY_EACH(name, &all)
		if (fnmatch(pattern, *name, FNM_EXTMATCH) == 0 &&
		    could_read(fs_stat(fd, *name, &entry), *name) && S_ISDIR(entry.mode))
			folders[count++] = (struct folder){*name, entry.mtime};
	mem_sort(folders, count, sizeof(*folders), newest_first);
	for (size_t i = 0; i < count && i < SHOWN_LIMIT; i++)
		strings_add(names, folders[i].name);
}
