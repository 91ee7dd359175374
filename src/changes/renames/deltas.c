#include "changes/renames/deltas.h"

#include "base/path.h"
#include "changes/renames/renames.h"

struct delta delta_of(struct change *change)
{
	return (struct delta){.change = change,
			      .old = change->host.mode ? change : NULL,
			      .new = change->upper.mode ? change : NULL};
}

/* The deletion of a rename is left with no side. */
static void drop_joined(struct deltas *deltas)
{
	size_t kept = 0;

	ARRAY_EACH(delta, deltas)
		if (delta->old || delta->new)
			deltas->items[kept++] = *delta;
	deltas->count = kept;
}

void deltas_build(struct deltas *deltas, const struct selection *selection)
{
	*deltas = (struct deltas){.changes = selection->changes};
	ARRAY_EACH(change, selection->changes)
		if (selection_has(selection, change))
			*ARRAY_PUSH(deltas) = delta_of(change);
	renames_pair(deltas);
	drop_joined(deltas);
}

void deltas_build_with_unshown(struct deltas *deltas, const struct changes *changes)
{
	*deltas = (struct deltas){.changes = changes};
	ARRAY_EACH(change, changes)
		*ARRAY_PUSH(deltas) = delta_of(change);
	renames_pair(deltas);
	renames_pair_unshown(deltas);
	drop_joined(deltas);
}

static int compare_path(const void *path, const void *delta)
{
	return path_compare(path, ((const struct delta *)delta)->change->path);
}

struct delta *deltas_find(const struct deltas *deltas, const char *path)
{
	if (deltas->count == 0)
		return NULL;
	return bsearch(path, deltas->items, deltas->count, sizeof(struct delta), compare_path);
}

void deltas_cleanup(struct deltas *deltas)
{
	free(deltas->items);
	*deltas = (struct deltas){0};
}

bool delta_is_rename(const struct delta *delta)
{
	return delta->old && delta->new && delta->old != delta->new;
}

const struct entry *delta_entry(const struct delta *delta, enum side side)
{
	static const struct entry none;

	if (side == SIDE_HOST)
		return delta->old ? &delta->old->host : &none;
	return delta->new ? &delta->new->upper : &none;
}

bool delta_is_dir(const struct delta *delta)
{

	bool was_other = delta->old && !S_ISDIR(delta->old->host.mode);
	bool is_other = delta->new && !S_ISDIR(delta->new->upper.mode);

	return !was_other && !is_other;
}

bool delta_is_implied(const struct deltas *deltas, const struct delta *delta)
{
	const struct change *dir = delta->change, *next = dir + 1;

	if (!delta_is_dir(delta) || (delta->old && delta->new) || delta_has_notable_mode(delta))
		return false;
	if (next == deltas->changes->items + deltas->changes->count ||
	    !path_below(next->path, dir->path))
		return false;

	bool is_sensitive_alone = dir->sensitive && !next->sensitive;
	bool conflicts_alone = dir->conflict && dir->conflict != next->conflict;

	return !is_sensitive_alone && !conflicts_alone && !dir->attrs_differ;
}

bool delta_has_notable_links(const struct delta *delta)
{
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	const struct change *change = delta->change;
	bool differs_only_in_links =
		change->kind == CHANGE_MODIFIED && change->same_content && !change->attrs_differ;

	return S_ISREG(new->mode) && (new->links > 1 || differs_only_in_links);
}

static mode_t own_umask(void)
{
	static int mask = -1;

	if (mask < 0) {
		mask = (int)umask(0777);
		umask((mode_t)mask);
	}
	return (mode_t)mask;
}

static bool is_default_mode(mode_t mode)
{
	/* A directory inherits its set-group-id bit. */
	mode_t bits = mode & (S_ISDIR(mode) ? 05777 : 07777);

	return S_ISLNK(mode) || bits == 0644 || bits == 0755 || bits == (0666 & ~own_umask()) ||
	       bits == (0777 & ~own_umask());
}

bool delta_has_notable_mode(const struct delta *delta)
{
	mode_t old = delta_entry(delta, SIDE_HOST)->mode;
	mode_t new = delta_entry(delta, SIDE_SESSION)->mode;

	if (!new)
		return false;
	return (old & S_IFMT) == (new &S_IFMT) ? old != new : !is_default_mode(new);
}
