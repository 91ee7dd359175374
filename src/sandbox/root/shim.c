#include "sandbox/root/shim.h"

#include <unistd.h>

#include "base/fs/copy.h"
#include "base/path.h"

static bool belongs_in(const struct place *place, const struct place *overlay, enum shim_role role)
{
	if (place->holder != overlay || place->kind == PLACE_NOTHING)
		return false;
	if (place->kind == PLACE_WHITEOUT)
		return role == SHIM_HIDES;
	if (role == SHIM_HIDES)
		return false;
	return place->hidden || !place_layer_paths_on_host(overlay) ||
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
	if (place->kind == PLACE_COPY)
		return fs_stat(host, name, &entry) < 0 ? -1
						       : copy_entry(host, name, dir, name, &entry);
	return place_is_dir(place) ? mkdirat(dir, name, 0755) : mknodat(dir, name, S_IFREG, 0);
}

/*
 * An overlay takes a directory's metadata from the highest layer that has it, also for a copy-up.
 * So each directory of a shim must look like the host's, or the review would show it as changed.
 */
static int mirror(int dir, int host)
{
	AUTO(strings) struct strings names = {0};
	struct entry entry;

	if (fs_list(dir, &names) < 0 || fs_stat(host, "", &entry) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(fd) int below = fs_open_dir(dir, *name);
		AUTO(fd) int model = below < 0 ? -1 : fs_open_dir(host, *name);

		if (model >= 0 && mirror(below, model) < 0)
			return -1;
	}
	if (copy_metadata(host, dir, &entry) == 0)
		return 0;
	/* tmpfs has no user attributes before 6.6, and an ACL may name ids that are not mapped. */
	return fchmod(dir, entry.mode & ALLPERMS) < 0 ? -1 : copy_set_mtime(dir, NULL, entry.mtime);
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
