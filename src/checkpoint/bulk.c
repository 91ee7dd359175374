#include "checkpoint/bulk.h"

#include <string.h>

#include "base/path.h"
#include "base/zone.h"
#include "git/repository.h"

/* The innermost directory above path in which the host has a .git; or NULL. */
static char *find_work_tree(const struct layout *layout, const char *path)
{
	char *dir = path_parent(path);

	while (*path_name(dir) && zone_is_reviewed(layout, dir)) {
		AUTO(mem) char *git = path_join(dir, ".git");

		if (git_dir_has(AT_FDCWD, git))
			return dir;

		AUTO(mem) char *below = dir;

		dir = path_parent(below);
	}
	free(dir);
	return NULL;
}

/*
 * A worktree that the session made is work, even in an ignored directory, and has the workspace's
 * rules. Gives the path to ask about, or NULL.
 */
static char *find_hosts_path(const struct layout *layout, const struct outside *outside,
			     const char *path)
{
	ARRAY_EACH(worktree, &outside->worktrees) {
		if (path_below(*worktree, path))
			return NULL;
		if (path_below(path, *worktree))
			return path_join(layout->workspace, path_below(path, *worktree));
	}
	return text_copy(path);
}

bool bulk_is(struct bulk *bulk, const struct layout *layout, const struct outside *outside,
	     const char *path, const struct entry *entry, bool was_bulk)
{
	bool is_dir = S_ISDIR(entry->mode);

	if (!is_dir && !(S_ISREG(entry->mode) && entry->size > BULK_FILE_SIZE))
		return false;
	if (text_ends_with(path, "/.git") || strstr(path, "/.git/"))
		return false;

	AUTO(mem) char *asked = find_hosts_path(layout, outside, path);
	AUTO(mem) char *tree = asked ? find_work_tree(layout, asked) : NULL;

	if (!tree || !ignore_query_ask(&bulk->by_rules, tree, path_below(asked, tree), is_dir))
		return false;

	AUTO(mem) char *own_git = path_join(asked, ".git");

	/* A clone of the user's has rules of its own, even where the repository around ignores it.
	 */
	if (is_dir && git_dir_has(AT_FDCWD, own_git))
		return false;
	if (was_bulk || !git_dir_has(AT_FDCWD, asked))
		return true;
	return ignore_query_ask(&bulk->by_index, tree, path_below(asked, tree), is_dir);
}

void bulk_cleanup(struct bulk *bulk)
{
	ignore_query_cleanup(&bulk->by_rules);
	ignore_query_cleanup(&bulk->by_index);
}
