#include "sandbox/root/shim.h"

#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"

static bool belongs_in(const struct place *place, const struct place *overlay, enum shim_role role)
{
	if (place->holder != overlay || place->kind == PLACE_NOTHING)
		return false;
	if (place->kind == PLACE_WHITEOUT)
		return role == SHIM_HIDES;
	if (role == SHIM_HIDES)
		return false;
	return overlay->is_tree || place->hidden || place->source ||
	       (place->is_added && !place->host_mode) || !place_layer_paths_on_host(overlay) ||
	       (place_is_dir(place) && !S_ISDIR(place->host_mode));
}

bool shim_is_needed(const struct plan *plan, const struct place *overlay, enum shim_role role)
{
	ARRAY_EACH(place, plan)
		if (belongs_in(place, overlay, role))
			return true;
	return false;
}

static int add_entry(int shim, const char *path, const struct place *place)
{
	AUTO(mem) char *above = path_parent(path);
	AUTO(fd) int host = fs_open_parent(AT_FDCWD, place->path);
	const char *name = path_name(path);
	struct entry entry;

	/* A whiteout in a directory that is not merged with another would show up in listings. */
	if (place->kind == PLACE_WHITEOUT && host < 0 && fs_is_missing(errno))
		return 0;

	AUTO(fd) int dir = fs_make_dirs(shim, above, 0755);

	if (dir < 0)
		return -1;
	if (place->kind == PLACE_WHITEOUT)
		return mknodat(dir, name, S_IFCHR, 0);
	if (place->kind == PLACE_COPY && place->content)
		return fs_create(dir, name, place->content->data, place->content->size, 0644);
	if (place->kind == PLACE_COPY)
		return fs_stat(host, name, &entry) < 0 ? -1
						       : copy_entry(host, name, dir, name, &entry);
	return place_is_dir(place) ? mkdirat(dir, name, 0755) : mknodat(dir, name, S_IFREG, 0);
}

/*
 * An overlay takes a directory's metadata from the highest layer that has it, also for a copy-up.
 * So each directory of a shim must look like the host's, or the review would show it as changed.
 */
static int mirror_directory(int shim, int host, const char *path)
{
	AUTO(fd) int dir = fs_open_dir(shim, path);
	AUTO(fd) int model = fs_open_dir(host, path);
	struct entry entry;

	if (model < 0)
		return 0;
	if (dir < 0 || fs_stat(model, "", &entry) < 0)
		return -1;
	if (copy_metadata(model, dir, &entry) == 0)
		return 0;
	/* tmpfs has no user attributes before 6.6, and an ACL may name ids that are not mapped. */
	return fchmod(dir, entry.mode & ALLPERMS) < 0 ? -1 : copy_set_mtime(dir, NULL, entry.mtime);
}

/* From the bottom up, since a directory's new mode may close it. */
static int mirror(int shim, int host)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(shim, "", "");

	while (tree_walk_next(&walk)) {
		if (walk.is_leaving && mirror_directory(shim, host, walk.path) < 0)
			return -1;
		if (!walk.is_leaving && walk.type == DT_DIR)
			tree_walk_enter_and_return(&walk);
	}
	return tree_walk_check(&walk);
}

int shim_make(int stage, const struct plan *plan, const struct place *overlay, enum shim_role role)
{
	AUTO(mem) char *name = text_format("shim-%td-%d", overlay - plan->items, role);
	AUTO(fd) int shim = fs_make_dirs(stage, name, 0755);

	if (shim < 0)
		return -1;
	ARRAY_EACH(place, plan)
		if (belongs_in(place, overlay, role) &&
		    add_entry(shim, path_below(place->path, overlay->path), place) < 0)
			return -1;

	AUTO(fd) int host = fs_open_dir(AT_FDCWD, overlay->path);

	if (host >= 0 && mirror(shim, host) < 0)
		return -1;
	return fd_take(&shim);
}
