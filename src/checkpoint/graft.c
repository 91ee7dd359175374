#include "checkpoint/graft.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "overlay/marks.h"
#include "overlay/unfold.h"
#include "snapshot/mirror.h"

#define COPIES_DIR "copies"

struct grafting {
	const struct session *moment, *from;
	enum graft_way way;
	size_t layer;
	const char *path;
	struct error *err;
};

/* One directory on the way to the path. */
struct graft_site {
	int to, from, host;
	bool is_covered; /* in the other state, by a whiteout or a file above */
	const struct lowers *lowers;
};

static int cannot_graft(const struct grafting *grafting)
{
	return error_errno(grafting->err, "cannot restore %s", grafting->path);
}

static int copy_in(const struct grafting *grafting, int to, const char *name)
{
	AUTO(mirror)
	struct mirror mirror = {
		.from = session_upper_path_of(grafting->from, grafting->layer, grafting->path),
		.to = text_format("%s/" COPIES_DIR "/%s", grafting->moment->path, name),
		.root = grafting->path};

	if (mirror_pass(&mirror, &(struct strings){0}, grafting->err) < 0)
		return -1;

	AUTO(fd) int copies = fs_open_dir(grafting->moment->fd, COPIES_DIR);

	return copies < 0 || renameat(copies, name, to, name) < 0 ? cannot_graft(grafting) : 0;
}

static bool shows_from_below(const struct graft_site *site, const char *name)
{
	struct version below;

	if (!lowers_find(site->lowers, name, &below))
		could_read(version_find(&below, site->host, name), name);
	return below.entry.mode;
}

static int replace(const struct grafting *grafting, const struct graft_site *site, const char *name,
		   const struct entry *wanted)
{
	if (remove_tree(site->to, name) < 0)
		return cannot_graft(grafting);
	if (site->is_covered && shows_from_below(site, name) &&
	    marks_make_whiteout(site->to, name) < 0)
		return cannot_graft(grafting);
	if (!wanted->mode || grafting->way == GRAFT_LATER)
		return 0;
	if (grafting->way == GRAFT_COPY)
		return copy_in(grafting, site->to, name);
	return renameat(site->from, name, site->to, name) < 0 ? cannot_graft(grafting) : 0;
}

/* Gives 1, or 0 if there is no such directory to lead the way. */
static int make_directory(const struct graft_site *site, const char *name,
			  const struct entry *wanted)
{
	struct version model = version_at(site->from, name, wanted);

	if (!S_ISDIR(wanted->mode) && !lowers_find(site->lowers, name, &model) &&
	    version_find(&model, site->host, name) < 0)
		return -1;
	if (!S_ISDIR(model.entry.mode))
		return 0;
	if (version_copy(model, site->to, name) < 0)
		return -1;

	bool is_new = S_ISDIR(wanted->mode) && !marks_is_copy(site->from, name);

	return is_new || marks_clear_opaque(site->to, name) == 0 ? 1 : -1;
}

static int refuse_file_above(const struct grafting *grafting, const char *rest)
{
	int length = (int)(strlen(grafting->path) - strlen(rest) - 1);

	return error_set(grafting->err, "%s cannot be there while %.*s is no directory",
			 grafting->path, length, grafting->path);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each name of the path
static int graft_below(const struct grafting *grafting, const struct graft_site *site,
		       const char *relative)
{
	const char *slash = strchr(relative, '/');
	AUTO(mem) char *name = text_copy_n(relative, strcspn(relative, "/"));
	struct entry present, wanted;

	if (fs_stat(site->to, name, &present) < 0 || fs_stat(site->from, name, &wanted) < 0)
		return cannot_graft(grafting);
	if (!slash)
		return replace(grafting, site, name, &wanted);

	AUTO(lowers) struct lowers inside = lowers_enter(site->lowers, name);
	AUTO(fd) int from = fs_open_dir(site->from, name);

	if (from == -1)
		return cannot_graft(grafting);

	bool is_covered = site->is_covered || (wanted.mode && !S_ISDIR(wanted.mode));
	bool is_written = from != FS_ABSENT && marks_is_touched(from, slash + 1);

	if (present.mode && !S_ISDIR(present.mode) && is_covered)
		return 0;
	if (!present.mode && !is_covered && !is_written)
		return 0;
	if (present.mode && !S_ISDIR(present.mode) && !present.whiteout)
		return refuse_file_above(grafting, slash + 1);
	if (present.whiteout &&
	    unfold_whiteout(grafting->moment, site->to, site->host, &inside, name) < 0)
		return cannot_graft(grafting);

	int leads_on = present.mode ? 1 : make_directory(site, name, &wanted);

	if (leads_on <= 0)
		return leads_on < 0 ? cannot_graft(grafting) : 0;

	AUTO(fd) int to = fs_open_dir(site->to, name);
	AUTO(fd) int host = to < 0 ? -1 : fs_open_dir(site->host, name);

	if (to < 0 || !(could_read(host, name) || host == FS_ABSENT))
		return cannot_graft(grafting);
	return graft_below(grafting, &(struct graft_site){to, from, host, is_covered, &inside},
			   slash + 1);
}

/* The root of a layer stays, so its entries are taken one by one. */
static int graft_whole_layer(const struct grafting *grafting, const struct graft_site *site)
{
	const char *root = grafting->moment->layout.layers.items[grafting->layer].root;
	AUTO(strings) struct strings names = {0};

	if (fs_list(site->to, &names) < 0 || fs_list(site->from, &names) < 0)
		return cannot_graft(grafting);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *path = path_join(root, *name);
		struct grafting one = *grafting;

		one.path = path;
		if ((name == names.items || !text_equal(name[-1], *name)) &&
		    graft_below(&one, site, *name) < 0)
			return -1;
	}
	return 0;
}

static int graft_in_layer(struct grafting *grafting, const struct strings *paths)
{
	const struct session *moment = grafting->moment;
	const char *root = moment->layout.layers.items[grafting->layer].root;
	AUTO(fd) int to = session_open_layer(moment, grafting->layer, "upper");
	AUTO(fd)
	int from = to == -1 ? -1 : session_open_layer(grafting->from, grafting->layer, "upper");
	AUTO(fd) int host = from == -1 ? -1 : fs_open_dir(AT_FDCWD, root);

	if (from == -1 || (host == -1 && fs_is_fault(errno)))
		return error_errno(grafting->err, "cannot open the layer of %s", root);

	AUTO(lowers) struct lowers lowers = lowers_open(moment, (int)grafting->layer);
	const struct graft_site site = {to, from, host, false, &lowers};

	ARRAY_EACH(path, paths) {
		const char *relative = path_below(*path, root);

		grafting->path = *path;
		if (path_below(root, *path)) {
			/* Where it lies in another layer, that one has its mount point, and this
			 * one stays. */
			if (grafting->way == GRAFT_MOVE && graft_whole_layer(grafting, &site) < 0)
				return -1;
		} else if (relative && graft_below(grafting, &site, relative) < 0) {
			return -1;
		}
	}
	return 0;
}

static int compare_paths(const void *a, const void *b)
{
	return path_compare(*(char *const *)a, *(char *const *)b);
}

/* In tree order, and none below another. */
static void find_outermost(const struct strings *paths, struct strings *outermost)
{
	AUTO(strings) struct strings sorted = {0};

	strings_add_all(&sorted, (const char *const *)paths->items);
	mem_sort(sorted.items, sorted.count, sizeof(char *), compare_paths);
	ARRAY_EACH(path, &sorted)
		if (outermost->count == 0 ||
		    !path_below(*path, outermost->items[outermost->count - 1]))
			strings_add(outermost, *path);
}

static bool leads_to_any(struct path_table paths, const char *dir)
{
	size_t next = path_table_position(paths, dir);

	return next < paths.count && path_below(((char *const *)paths.items)[next], dir);
}

/* The bases go with the entries. A directory on the way keeps its own, if it has one. */
static int graft_bases(const struct grafting *grafting, const struct strings *paths)
{
	const struct path_table table = {paths->items, paths->count, sizeof(char *)};
	AUTO(baseline) struct baseline own = {0};
	AUTO(baseline) struct baseline other = {0};
	size_t taken = 0;

	if (baseline_load(&own, grafting->moment, BASELINE_FILE, grafting->err) < 0 ||
	    baseline_load(&other, grafting->from, BASELINE_FILE, grafting->err) < 0)
		return -1;
	ARRAY_EACH(row, &other) {
		const char *path = row->base.path;

		if (path_table_covering(table, path) >= 0 ||
		    (leads_to_any(table, path) && !baseline_find(&own, path)))
			other.items[taken++] = *row;
	}
	other.count = taken;
	/* The name stays known, in case it lies in a directory that the session covered. */
	ARRAY_EACH(row, &own)
		if (row->kind == ROW_BASE && path_table_covering(table, row->base.path) >= 0)
			*row = (struct baseline_row){.base.path = row->base.path,
						     .kind = ROW_NAME_ONLY};
	return baseline_save(&own, &other, grafting->moment, BASELINE_FILE, grafting->err);
}

static bool holds_a_layer(const struct layout *layout, const char *path)
{
	ARRAY_EACH(layer, &layout->layers)
		if (path_below(layer->root, path))
			return true;
	return false;
}

int graft_paths(const struct session *moment, const struct session *from,
		const struct strings *paths, enum graft_way way, struct error *err)
{
	struct grafting grafting = {moment, from, way, .err = err};
	AUTO(strings) struct strings with_bases = {0};
	AUTO(strings) struct strings outermost = {0};

	/* Only a move takes the layers below a path along. Otherwise it is the way to a mount. */
	ARRAY_EACH(path, paths)
		if (way == GRAFT_MOVE || !holds_a_layer(&moment->layout, *path))
			strings_add(&with_bases, *path);
	find_outermost(&with_bases, &outermost);
	for (; grafting.layer < moment->layout.layers.count; grafting.layer++)
		if (graft_in_layer(&grafting, way == GRAFT_LATER ? paths : &outermost) < 0)
			return -1;
	return failure_check(err) < 0 ? -1 : graft_bases(&grafting, &outermost);
}

static int move_part(const struct session *moment, const struct session *from, const char *name)
{
	AUTO(fd) int dir = fs_open_parent(moment->fd, name);

	if (dir < 0 || remove_tree(dir, path_name(name)) < 0)
		return -1;
	return renameat(from->fd, name, moment->fd, name) < 0 && errno != ENOENT ? -1 : 0;
}

int graft_git(struct session *moment, const struct session *from, const struct strings *paths,
	      struct error *err)
{
	AUTO(strings) struct strings dirs = {0};
	AUTO(strings) struct strings parts = {0};

	strings_add_all(&dirs, (const char *const *)paths->items);
	strings_add(&parts, "git");
	for (size_t layer = 0; layer < moment->layout.layers.count; layer++)
		strings_take(&parts, text_format("layers/%zu." LAYER_PIN, layer));
	ARRAY_EACH(part, &parts)
		if (move_part(moment, from, *part) < 0)
			return error_errno(err, "cannot write to %s", moment->path);
	ARRAY_EACH(repository, &moment->repositories)
		strings_add(&dirs, repository->common_dir);
	session_forget_repositories(moment);
	ARRAY_EACH(repository, &from->repositories) {
		session_add_repository(moment, repository);
		strings_add(&dirs, repository->common_dir);
	}
	return graft_paths(moment, from, &dirs, GRAFT_MOVE, err);
}

static int put_back_committed(const struct session *moment, const struct base *base)
{
	struct version own, host;
	AUTO(fd) int upper = lowers_find_written(moment, base->path, &own);
	AUTO(fd) int dir = fs_open_parent(upper, own.path);
	const char *name = path_name(base->path);

	if (!could_read(version_find(&host, AT_FDCWD, base->path), base->path) ||
	    !base_still_holds(base, host) || !own.entry.mode || S_ISDIR(own.entry.mode) ||
	    S_ISDIR(host.entry.mode))
		return 0;
	if (own.entry.whiteout ? !host.entry.mode : base_has_same_content(base, own))
		return 0;
	if (dir < 0 || unlinkat(dir, name, 0) < 0)
		return -1;
	return host.entry.mode ? version_copy(host, dir, name) : marks_make_whiteout(dir, name);
}

int graft_committed(const struct session *moment, const struct strings *paths, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};

	if (baseline_load(&baseline, moment, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(path, paths) {
		const struct baseline_row *row = baseline_find_row(&baseline, *path);

		if (row && row->origin == ORIGIN_COMMIT &&
		    layout_overlay_for(&moment->layout, *path) >= 0 &&
		    put_back_committed(moment, &row->base) < 0)
			return error_errno(err, "cannot restore %s", *path);
	}
	return failure_check(err);
}

bool graft_is_touched(const struct session *session, const char *path)
{
	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		const char *root = session->layout.layers.items[layer].root;
		AUTO(fd) int upper = session_open_layer(session, layer, "upper");

		if (path_below(root, path) ||
		    (path_below(path, root) && marks_is_touched(upper, path_below(path, root))))
			return true;
	}
	return false;
}
