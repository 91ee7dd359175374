#include "changes/dependencies.h"

#include "base/path.h"
#include "changes/git/refs.h"
#include "changes/renames/deltas.h"
#include "changes/units/file_units.h"
#include "git/repository.h"

struct dependency_search {
	struct dependencies *dependencies;
	const struct changes *changes;
};

static void add(const struct dependency_search *finder, const struct change *dependent,
		const struct change *needed, enum dependency_kind kind)
{
	const struct change *first = finder->changes->items;

	*ARRAY_PUSH(finder->dependencies) =
		(struct dependency){(size_t)(dependent - first), (size_t)(needed - first), kind};
}

static void add_both_ways(const struct dependency_search *finder, const struct change *one,
			  const struct change *other, enum dependency_kind kind)
{
	add(finder, one, other, kind);
	add(finder, other, one, kind);
}

static void find_in_tree(const struct dependency_search *finder, const struct change *change)
{
	AUTO(mem) char *path = path_parent(change->path);
	const struct change *parent = changes_find(finder->changes, path);

	if (!parent || parent == change)
		return;
	if (change->upper.mode && !S_ISDIR(parent->host.mode))
		add(finder, change, parent, NEEDS_PARENT);
	if (change->host.mode && !S_ISDIR(parent->upper.mode))
		add(finder, parent, change, NEEDS_EMPTIED);
}

static void find_in_unit(const struct dependency_search *finder, const struct change *change)
{
	const struct change *next =
		change->unit_length ? file_unit_next(finder->changes, change) : NULL;

	if (next)
		add_both_ways(finder, change, next, NEEDS_UNIT);
}

/* Without its files, git would take a worktree for lost, and prune its HEAD and index. */
static void find_worktree(const struct dependency_search *finder, const struct change *change)
{
	const struct change *link = changes_find_worktree(finder->changes, change);

	if (link && change->kind == CHANGE_ADDED)
		add(finder, change, link, NEEDS_GIT);
}

static void tie(const struct dependency_search *finder, size_t dependent, size_t needed)
{
	*ARRAY_PUSH(finder->dependencies) = (struct dependency){dependent, needed, NEEDS_GIT};
}

/* Siblings share their refs and their objects. */
static void find_in_repository(const struct dependency_search *finder,
			       const struct repository_change *repository)
{
	const struct changes *changes = finder->changes;
	size_t item = changes_item_of(changes, repository);
	size_t first = repository_first(changes->session, repository->index);

	for (size_t i = 0; i < changes->count; i++) {
		if (changes_go_with_refs(changes, &changes->items[i], repository->index))
			tie(finder, i, item);
		if (changes->items[i].repository == (int)repository->index)
			tie(finder, item, i);
	}
	ARRAY_EACH(sibling, &changes->repositories)
		if (repository_first(changes->session, sibling->index) == first)
			tie(finder, item, changes_item_of(changes, sibling));
}

/* Whether writing it removes something of the host's: at its own path, or to make a directory. */
static bool takes_hosts_place(const struct changes *changes, const struct change *change)
{
	while (change && !change->host.mode) {
		AUTO(mem) char *path = path_parent(change->path);
		const struct change *parent = changes_find(changes, path);

		if (parent == change || (parent && S_ISDIR(parent->host.mode)))
			return false;
		change = parent;
	}
	return change != NULL;
}

static void add_rename(const struct dependency_search *finder, const struct delta *rename)
{
	bool overwrites = takes_hosts_place(finder->changes, rename->new);
	enum dependency_kind shown =
		delta_is_dir(rename) ? SHOWN_AS_RENAMED_DIRECTORY : SHOWN_AS_RENAME;

	if (!delta_is_dir(rename))
		add(finder, rename->old, rename->new,
		    overwrites ? NEEDS_OVERWRITE : NEEDS_NEW_NAME);
	if (rename->is_unshown)
		return;
	add(finder, rename->new, rename->old, shown);
	add(finder, rename->old, rename->new, overwrites ? SHOWN_AS_OVERWRITING_RENAME : shown);
}

static void find_renames(const struct dependency_search *finder)
{
	AUTO(deltas) struct deltas deltas = {0};

	deltas_build_with_unshown(&deltas, finder->changes);
	ARRAY_EACH(delta, &deltas)
		if (delta_is_rename(delta))
			add_rename(finder, delta);
}

void dependencies_find(struct dependencies *dependencies, const struct changes *changes)
{
	const struct dependency_search finder = {dependencies, changes};

	*dependencies = (struct dependencies){.item_count = changes_item_count(changes)};
	ARRAY_EACH(change, changes) {
		find_in_tree(&finder, change);
		find_in_unit(&finder, change);
		find_worktree(&finder, change);
	}
	ARRAY_EACH(repository, &changes->repositories)
		find_in_repository(&finder, repository);
	find_renames(&finder);
}

/* Spreads value from each change that has it, along the dependencies if true, else against them. */
static void spread(const struct dependencies *dependencies, unsigned kinds, bool *taken, bool value)
{
	/* For each change, a list of the dependencies that lead from it, numbered from 1. */
	AUTO(mem) size_t *first = mem_zeroed(dependencies->item_count, sizeof(size_t));
	AUTO(mem) size_t *next = mem_zeroed(dependencies->count, sizeof(size_t));
	AUTO(mem) size_t *waiting = mem_zeroed(dependencies->item_count, sizeof(size_t));
	size_t waiting_count = 0;

	for (size_t i = 0; i < dependencies->count; i++) {
		const struct dependency *dependency = &dependencies->items[i];
		size_t from = value ? dependency->dependent : dependency->needed;

		if (!(dependency->kind & kinds))
			continue;
		next[i] = first[from];
		first[from] = i + 1;
	}
	for (size_t change = 0; change < dependencies->item_count; change++)
		if (taken[change] == value)
			waiting[waiting_count++] = change;
	while (waiting_count > 0) {
		for (size_t at = first[waiting[--waiting_count]]; at > 0; at = next[at - 1]) {
			const struct dependency *dependency = &dependencies->items[at - 1];
			size_t to = value ? dependency->needed : dependency->dependent;

			if (taken[to] == value)
				continue;
			taken[to] = value;
			waiting[waiting_count++] = to;
		}
	}
}

void dependencies_take_needed(const struct dependencies *dependencies, unsigned kinds, bool *taken)
{
	spread(dependencies, kinds, taken, true);
}

void dependencies_leave_dependent(const struct dependencies *dependencies, unsigned kinds,
				  bool *taken)
{
	spread(dependencies, kinds, taken, false);
}

void dependencies_cleanup(struct dependencies *dependencies)
{
	free(dependencies->items);
	*dependencies = (struct dependencies){0};
}
