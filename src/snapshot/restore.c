/*
 * Where this checkout has a base's content, the session's base is the checkout's own entry, with
 * the permissions, ACLs and attributes that it has here. Elsewhere the base is only a hash, which
 * makes a merge or a conflict.
 */
#include "snapshot/restore.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "base/zone.h"
#include "changes/internal.h"
#include "changes/settle/settle.h"
#include "git/names.h"
#include "overlay/marks.h"
#include "snapshot/conform.h"

#define EXECUTABLE (S_IXUSR | S_IXGRP | S_IXOTH)

/* An item, and what this checkout has at its path. */
struct restore_site {
	const struct snapshot_item *item;
	const char *path, *name;
	int upper_dir, host_dir;
	struct entry host;
	bool is_alike; /* the host's entry is of the base's type */
	uint32_t base_mode, new_mode;
};

/* What was made with the usual permissions there gets the usual ones here. */
static uint32_t by_umask(const struct restoring *restoring, uint32_t mode)
{
	uint32_t full = S_ISDIR(mode) || (mode & S_IXUSR) ? ACCESSPERMS : DEFFILEMODE;

	if (!mode || S_ISLNK(mode) || (mode & ACCESSPERMS) != (full & ~restoring->list->umask))
		return mode;
	return (mode & ~(uint32_t)ACCESSPERMS) | (full & ~restoring->umask);
}

/* As git does it: whoever may read may run. */
static uint32_t executable_like(uint32_t mode, uint32_t model)
{
	if (!((mode ^ model) & S_IXUSR))
		return mode;
	return model & S_IXUSR ? mode | S_IXUSR | (mode >> 2 & EXECUTABLE)
			       : mode & ~(uint32_t)EXECUTABLE;
}

/*
 * Two checkouts differ in their permissions, so only a change of the session's counts against them.
 */
static void choose_modes(const struct restoring *restoring, struct restore_site *site)
{
	uint32_t base = site->item->base.mode, new = site->item->new.mode, host = site->host.mode;
	uint32_t local = by_umask(restoring, base);

	if (site->is_alike)
		local = S_ISREG(host) ? executable_like(host, base) : host;

	site->base_mode = local;
	if ((base ^ new) & S_IFMT) {
		site->new_mode = by_umask(restoring, new);
	} else if (new == base || (S_ISREG(new) && new == executable_like(base, new))) {
		site->new_mode = new == base ? local : executable_like(local, new);
	} else {
		site->base_mode = local == base ? base : by_umask(restoring, base);
		site->new_mode = new;
	}
}

static bool changes_attrs(const struct snapshot_item *item)
{
	return !((item->base.mode ^ item->new.mode) & S_IFMT) &&
	       !bytes_equal(&item->base.attrs, &item->new.attrs);
}

static void bind_base(struct restoring *restoring, const struct restore_site *site,
		      struct base *base)
{
	const struct snapshot_item *item = site->item;

	base->entry = site->host;
	base->entry.mode = site->base_mode;
	if (item->has_text)
		texts_add_file(&restoring->texts, base, site->host_dir, site->name);
	else
		base_add_hash(base, site->host_dir, site->name);
	/* Unless the mode is the base's too, only a comparison of content may say that it holds. */
	if (!S_ISDIR(site->host.mode) && site->base_mode != site->host.mode)
		base->entry.inode = 0;
}

static struct base find_base(struct restoring *restoring, const struct restore_site *site)
{
	const struct fingerprint *wanted = &site->item->base;
	struct base base = {.path = site->path};
	AUTO(fingerprint) struct fingerprint here = {0};

	if (!wanted->mode)
		return base;

	bool is_read =
		site->is_alike && (S_ISDIR(wanted->mode) || site->host.size == wanted->size) &&
		could_read(fingerprint_take(&here,
					    version_at(site->host_dir, site->name, &site->host)),
			   site->path);
	bool attrs_clash =
		is_read && changes_attrs(site->item) && !bytes_equal(&here.attrs, &wanted->attrs);

	base.entry = (struct entry){.mode = site->base_mode, .size = wanted->size, .btime = -1};
	if (is_read && fingerprint_same_content(&here, wanted)) {
		bind_base(restoring, site, &base);
	} else if (!S_ISDIR(wanted->mode)) {
		base.has_hash = wanted->is_known;
		base.is_unknown = !wanted->is_known;
		memcpy(base.hash, wanted->hash, HASH_SIZE);
	}
	if (attrs_clash) {
		base.has_hash = false;
		base.is_mode_unknown = S_ISDIR(wanted->mode);
		base.is_unknown = !S_ISDIR(wanted->mode);
	}
	return base;
}

static int set_user_attrs(int fd, const struct bytes *wanted)
{
	AUTO(bytes) struct bytes present = {0};
	AUTO(bytes) struct bytes attrs = {0};

	if (attrs_read(fd, &present) < 0)
		return -1;
	attrs_pick(&attrs, &present, false);
	bytes_add(&attrs, wanted->data, wanted->size);
	return attrs_write(fd, &attrs);
}

/* What replaces an entry of the host's starts from its attributes, as a copy-up does. */
static int set_metadata(const struct restore_site *site, int fd)
{
	const struct snapshot_item *item = site->item;
	bool is_copy = site->is_alike && !((site->host.mode ^ item->new.mode) & S_IFMT);
	struct entry entry = {.mode = site->new_mode, .mtime = item->mtime};
	AUTO(fd)
	int host = is_copy ? fs_open(site->host_dir, site->name, O_RDONLY | O_NONBLOCK) : -1;

	if (is_copy && could_read(host, site->path) && copy_metadata(host, fd, &entry) < 0)
		return -1;
	if ((host >= 0 ? changes_attrs(item) : item->new.attrs.size > 0) &&
	    set_user_attrs(fd, &item->new.attrs) < 0)
		return -1;
	return fchmod(fd, entry.mode & ALLPERMS) < 0 ? -1 : copy_set_mtime(fd, NULL, entry.mtime);
}

static int make_directory(struct restore_site *site)
{
	struct entry made;

	if (*site->name && mkdirat(site->upper_dir, site->name, 0700) < 0)
		return -1;

	AUTO(fd) int fd = fs_open_dir(site->upper_dir, site->name);

	if (fd < 0 || fs_stat(fd, "", &made) < 0)
		return -1;
	if (!S_ISDIR(site->item->base.mode))
		site->new_mode |= made.mode & S_ISGID;
	else if (*site->name && marks_clear_opaque(site->upper_dir, site->name) < 0)
		return -1;
	return set_metadata(site, fd);
}

static int make_link(const struct restoring *restoring, const struct restore_site *site)
{
	const struct layout *layout = &restoring->changes.session->layout;
	AUTO(mem) char *first = path_join(layout->workspace, site->item->link);
	int layer = layout_overlay_for(layout, first);
	AUTO(fd)
	int dir = fs_open_parent(changes_root(&restoring->changes, layer, SIDE_SESSION),
				 path_below(first, layout->layers.items[layer].root));

	return dir < 0 ? -1 : linkat(dir, path_name(first), site->upper_dir, site->name, 0);
}

static int cannot_make(const struct restore_site *site, struct error *err)
{
	return error_errno(err, "cannot write %s into the session", site->item->path);
}

static int make_file(const struct restore_site *site, const struct restored_item *restored_item,
		     struct error *err)
{
	AUTO(fd)
	int fd = openat(site->upper_dir, site->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return cannot_make(site, err);
	if (restored_item->fill(restored_item->context, fd, err) < 0)
		return -1;
	return set_metadata(site, fd) < 0 || close(fd_take(&fd)) < 0 ? cannot_make(site, err) : 0;
}

/* All but a file with content of its own. */
static int make_other(const struct restoring *restoring, struct restore_site *site,
		      const struct restored_item *restored_item)
{
	const struct snapshot_item *item = site->item;

	/* One whiteout serves a whole tree, and the root of a layer can have none. */
	if (!item->new.mode)
		return site->upper_dir < 0 || !*site->name
			       ? 0
			       : marks_make_whiteout(site->upper_dir, site->name);
	if (S_ISDIR(item->new.mode))
		return make_directory(site);
	if (item->link)
		return make_link(restoring, site);
	if (symlinkat(restored_item->target, site->upper_dir, site->name) < 0)
		return -1;
	return copy_set_mtime(site->upper_dir, site->name, item->mtime);
}

static bool is_reviewed(const struct layout *layout, const struct snapshot_item *item)
{
	AUTO(mem) char *path = path_join(layout->workspace, item->path);

	if (layout_overlay_for(layout, path) < 0)
		return false;
	if (S_ISDIR(item->base.mode) && S_ISDIR(item->new.mode))
		return zone_reaches_review(layout, path);
	return zone_is_reviewed(layout, path) &&
	       (!item->link || is_reviewed(layout, &(struct snapshot_item){.path = item->link}));
}

/*
 * As files, these would get past the checks that archive/git_export.h makes of refs and objects. A
 * repository that the session made there, such as a submodule, is not mixed into the one here.
 */
static bool is_part_of(const struct restoring *restoring, const char *dir, const char *path)
{
	const char *relative = path_below(dir, restoring->changes.session->layout.workspace);
	const char *rest = relative ? path_below(path, relative) : NULL;

	if (!rest)
		return false;

	const struct snapshot_item *top = snapshot_items_find(restoring->list, relative);
	enum git_name_kind kind = git_name_kind_of(rest);

	bool was_there_before = top && S_ISDIR(top->base.mode) && S_ISDIR(top->new.mode);
	bool is_history = kind == NAME_STATE || kind == NAME_OBJECTS || kind == NAME_BOUNDARY;

	return !was_there_before || kind == NAME_SETTING || is_history;
}

static bool is_in_repository(const struct restoring *restoring, const char *path)
{
	ARRAY_EACH(repository, &restoring->changes.session->repositories)
		if (is_part_of(restoring, repository->common_dir, path) ||
		    is_part_of(restoring, repository->git_dir, path))
			return true;
	return false;
}

/* Where to note an item that is not to be written, or NULL. */
static struct strings *left_out_in(struct restoring *restoring, const struct snapshot_item *item)
{
	if (is_in_repository(restoring, item->path) ||
	    (item->link && is_in_repository(restoring, item->link)))
		return &restoring->in_repositories;
	return is_reviewed(&restoring->changes.session->layout, item) ? NULL
								      : &restoring->unreviewed;
}

static bool is_ancestor(const struct snapshot_item *item)
{
	return S_ISDIR(item->new.mode) && item->base.mode == item->new.mode && !changes_attrs(item);
}

static int find_site(struct restoring *restoring, struct restore_site *site)
{
	const struct layout *layout = &restoring->changes.session->layout;
	int layer = layout_overlay_for(layout, site->path);
	const char *relative = path_below(site->path, layout->layers.items[layer].root);
	uint32_t base = site->item->base.mode;

	site->name = path_name(relative);
	site->host_dir = cursor_parent_in(
		&restoring->host, changes_root(&restoring->changes, layer, SIDE_HOST), relative);
	if (fs_stat(site->host_dir, site->name, &site->host) < 0)
		return -1;
	site->is_alike = base && !((base ^ site->host.mode) & S_IFMT);
	site->upper_dir =
		cursor_parent_in(&restoring->upper,
				 changes_root(&restoring->changes, layer, SIDE_SESSION), relative);
	return site->upper_dir < 0 && (site->item->new.mode || !fs_is_missing(errno)) ? -1 : 0;
}

int restore_item(struct restoring *restoring, const struct snapshot_item *item,
		 const struct restored_item *restored_item, struct error *err)
{
	const struct layout *layout = &restoring->changes.session->layout;
	struct strings *left_out = left_out_in(restoring, item);
	struct restore_site site = {.item = item};

	if (left_out) {
		if (!is_ancestor(item))
			strings_add(left_out, item->path);
		return 0;
	}
	strings_take(&restoring->paths, path_join(layout->workspace, item->path));
	site.path = restoring->paths.items[restoring->paths.count - 1];
	if (find_site(restoring, &site) < 0)
		return cannot_make(&site, err);
	restoring->covers_unknown |=
		S_ISDIR(site.host.mode) && !S_ISDIR(item->base.mode) && !S_ISDIR(item->new.mode);
	choose_modes(restoring, &site);
	*ARRAY_PUSH(&restoring->bases) = (struct baseline_row){
		.base = find_base(restoring, &site),
		.is_covered = S_ISDIR(item->base.mode) && !S_ISDIR(item->new.mode)};
	if (S_ISREG(item->new.mode) && !item->link)
		return make_file(&site, restored_item, err);
	return make_other(restoring, &site, restored_item) < 0 ? cannot_make(&site, err) : 0;
}

int restore_begin(struct restoring *restoring, const struct session *session,
		  const struct snapshot_items *list, struct error *err)
{
	restoring->list = list;
	restoring->umask = snapshot_umask();
	restoring->texts.session = session;
	return changes_begin(&restoring->changes, session, err);
}

int restore_text(struct restoring *restoring, const struct bytes *text, struct error *err)
{
	return texts_add(&restoring->texts, bytes_text(text), text->size, err);
}

static void tell_left_out(const struct strings *paths, const char *why, struct strings *notices)
{
	struct bytes line = {0};

	if (paths->count == 0)
		return;
	bytes_printf(&line, "left out, because %s: %s", why, paths->items[0]);
	if (paths->count > 1)
		bytes_printf(&line, " and %zu more", paths->count - 1);
	strings_take(notices, line.data);
}

int restore_end(struct restoring *restoring, struct strings *notices, struct error *err)
{
	const struct session *session = restoring->changes.session;

	if (conform_to_checkout(restoring, err) < 0)
		return -1;
	texts_cleanup(&restoring->texts);
	tell_left_out(&restoring->unreviewed, "your rules keep it from review", notices);
	tell_left_out(&restoring->in_repositories,
		      "it would replace the refs, objects or config of a repository here", notices);
	if (failure_check(err) < 0 || baseline_save(&(struct baseline){0}, &restoring->bases,
						    session, BASELINE_FILE, err) < 0)
		return -1;
	/*
	 * A run is taken to have seen every host entry that is older than its start. An import saw
	 * none, so the entries of a directory that it replaces must be recorded as added by the
	 * host.
	 */
	return restoring->covers_unknown ? settle_as_of(session, 0, err) : 0;
}

void restoring_cleanup(struct restoring *restoring)
{
	cursor_cleanup(&restoring->upper);
	cursor_cleanup(&restoring->host);
	texts_cleanup(&restoring->texts);
	baseline_cleanup(&restoring->bases);
	strings_cleanup(&restoring->paths);
	strings_cleanup(&restoring->unreviewed);
	strings_cleanup(&restoring->in_repositories);
	changes_cleanup(&restoring->changes);
}
