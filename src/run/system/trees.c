#include "run/system/trees.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/fs/mountinfo.h"
#include "base/path.h"
#include "session/system/system.h"

/* Where /usr is merged, /bin and its like are links, and are passed over. */
static const struct system_tree tops[] = {
	{"/bin", TREE_SHOWN},	{"/etc", TREE_PUBLIC},	{"/home", TREE_PUBLIC},
	{"/lib", TREE_SHOWN},	{"/lib64", TREE_SHOWN}, {"/opt", TREE_SHOWN},
	{"/root", TREE_PUBLIC}, {"/sbin", TREE_SHOWN},	{"/srv", TREE_PUBLIC},
	{"/usr", TREE_SHOWN},	{"/var", TREE_PUBLIC},	{APT_STATE, TREE_SHOWN},
	{DPKG_DIR, TREE_SHOWN},
};

static void add(struct system_trees *trees, const char *path, enum tree_kind kind)
{
	*ARRAY_PUSH(trees) = (struct system_tree){text_copy(path), kind};
}

/* The kernel refuses a lower layer with a mount in it, as WSL has in /usr/lib. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_shown(struct system_trees *trees, const char *path, const struct strings *mounts)
{
	if (!mountinfo_lie_below(mounts, path)) {
		add(trees, path, TREE_SHOWN);
		return;
	}

	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(strings) struct strings names = {0};

	add(trees, path, TREE_SPLIT);
	could_read(dir < 0 ? -1 : fs_list_dirs(dir, &names), path);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *inner = path_join(path, *name);

		if (access(inner, R_OK | X_OK) < 0)
			continue;
		if (strings_contain(mounts, inner))
			add(trees, inner, TREE_MOUNT);
		else
			add_shown(trees, inner, mounts);
	}
}

void system_trees_find(struct system_trees *trees)
{
	AUTO(strings) struct strings mounts = {0};

	mountinfo_list(&mounts);
	for (size_t i = 0; i < LENGTH(tops); i++) {
		struct entry entry;

		if (!could_read(fs_stat(AT_FDCWD, tops[i].path, &entry), tops[i].path) ||
		    !S_ISDIR(entry.mode))
			continue;
		if (tops[i].kind == TREE_SHOWN)
			add_shown(trees, tops[i].path, &mounts);
		else
			add(trees, tops[i].path, tops[i].kind);
	}
}

const struct system_tree *system_trees_holding(const struct system_trees *trees, const char *path)
{
	const struct system_tree *found = NULL;

	ARRAY_EACH(tree, trees)
		if (path_below(path, tree->path))
			found = tree;
	return found;
}

void system_trees_cleanup(struct system_trees *trees)
{
	ARRAY_EACH(tree, trees)
		free(tree->path);
	free(trees->items);
}
