/* A deleted directory was moved if most of its files now lie at the same places in a new one. */
#include <string.h>

#include "base/path.h"
#include "changes/renames/renames.h"

struct tree {
	struct deltas *deltas;
	struct delta **went_to; /* for each change that is the old side of a rename, that rename */
};

static struct delta *went_to(const struct tree *tree, const struct delta *deletion)
{
	return tree->went_to[deletion->change - tree->deltas->changes->items];
}

static bool is_open_dir(const struct tree *tree, const struct delta *delta)
{
	return delta && renames_is_open(tree->deltas, delta) && delta_is_dir(delta);
}

static bool lies_below(const struct tree *tree, const struct delta *entry, const struct delta *dir)
{
	return entry < tree->deltas->items + tree->deltas->count &&
	       path_below(entry->change->path, dir->change->path);
}

/* The new directory that has the renamed entry where dir had it, or NULL. */
static struct delta *destination(const struct tree *tree, const struct delta *dir,
				 const struct delta *entry)
{
	const struct delta *rename = went_to(tree, entry);
	const char *tail = entry->change->path + strlen(dir->change->path);

	if (!rename || !text_ends_with(rename->change->path, tail))
		return NULL;

	const char *path = rename->change->path;
	AUTO(mem) char *head = text_copy_n(path, strlen(path) - strlen(tail));
	struct delta *found = deltas_find(tree->deltas, head);

	return is_open_dir(tree, found) && found->new ? found : NULL;
}

/* Boyer and Moore's vote gives the only destination that can have a majority. */
static struct delta *elect(const struct tree *tree, const struct delta *dir)
{
	struct delta *leader = NULL;
	size_t lead = 0, votes = 0, files = 0;

	for (const struct delta *entry = dir + 1; lies_below(tree, entry, dir); entry++) {
		struct delta *vote = destination(tree, dir, entry);

		if (vote && lead == 0)
			leader = vote;
		if (vote)
			lead = vote == leader ? lead + 1 : lead - 1;
	}
	for (const struct delta *entry = dir + 1; leader && lies_below(tree, entry, dir); entry++) {
		files += !S_ISDIR(entry->change->host.mode) && !entry->change->ignored_from;
		votes += destination(tree, dir, entry) == leader;
	}
	return 2 * votes > files ? leader : NULL;
}

static void carry(struct delta *rename)
{
	rename->carried = rename->similarity == 100 && !delta_has_notable_mode(rename) &&
			  !rename->change->attrs_differ;
}

static void join_subdirectory(const struct tree *tree, struct delta *entry, const struct delta *dir,
			      const struct delta *target)
{
	AUTO(mem)
	char *path =
		path_join(target->change->path, path_below(entry->change->path, dir->change->path));
	struct delta *twin = deltas_find(tree->deltas, path);

	if (!is_open_dir(tree, twin) || !twin->new)
		return;
	renames_join(tree->deltas, entry, twin, 100);
	carry(twin);
}

static __attribute__((nonnull)) void join_directory(const struct tree *tree, struct delta *dir,
						    struct delta *target)
{
	for (struct delta *entry = dir + 1; lies_below(tree, entry, dir); entry++) {
		if (is_open_dir(tree, entry)) {
			join_subdirectory(tree, entry, dir, target);
		} else if (destination(tree, dir, entry) == target) {
			carry(went_to(tree, entry));
			target->moved_files++;
		}
	}
	renames_join(tree->deltas, dir, target, 100);
}

void renames_pair_directories(struct deltas *deltas)
{
	struct tree tree = {deltas, mem_zeroed(deltas->changes->count, sizeof(struct delta *))};

	ARRAY_EACH(delta, deltas)
		if (delta_is_rename(delta))
			tree.went_to[delta->old - deltas->changes->items] = delta;
	ARRAY_EACH(dir, deltas) {
		struct delta *target =
			is_open_dir(&tree, dir) && dir->old ? elect(&tree, dir) : NULL;

		if (target)
			join_directory(&tree, dir, target);
	}
	free(tree.went_to);
}
