/*
 * Each base comes from the baseline. The host is only read while it still has that base, so that
 * nothing that the user did since gets into an archive.
 */
#include "snapshot/capture.h"

#include <string.h>

#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/path.h"
#include "changes/units/file_units.h"
#include "snapshot/left_out.h"

struct inode_name {
	uint64_t inode;
	size_t item;
};

/* What is only needed while the list is made. */
struct item_list_builder {
	struct capture *capture;
	struct snapshot_items *list;
	struct omissions omissions;
	struct {
		struct inode_name *items;
		size_t count, capacity;
	} linked;
};

static void item_list_builder_cleanup(struct item_list_builder *builder)
{
	free(builder->linked.items);
}

/* One side at a path, which need be no change. Its directory is borrowed from a cursor. */
static int look(struct capture *capture, const char *path, enum side side, struct version *version)
{
	const struct layout *layout = &capture->changes->session->layout;
	int layer = layout_overlay_for(layout, path);

	*version = (struct version){.dir = FS_ABSENT, .path = ""};
	if (layer < 0)
		return 0;

	const char *relative = path_below(path, layout->layers.items[layer].root);
	int dir = cursor_parent_in(&capture->cursors[side],
				   changes_root(capture->changes, layer, side), relative);

	if (version_find(version, dir, path_name(relative)) < 0)
		return -1;
	if (version->entry.whiteout)
		version->entry = (struct entry){0};
	return 0;
}

/* What the session could not see is no base, and must not leave the machine. */
static struct base *base_of(const struct capture *capture, const char *path,
			    const struct change *change)
{
	struct base *base = baseline_find(&capture->baseline, path);

	if (change &&
	    (change->conflict == CONFLICT_HIDDEN || change->conflict == CONFLICT_PROTECTED))
		return NULL;
	return base && base->entry.mode ? base : NULL;
}

static int compare_paths(const void *a, const void *b)
{
	return path_compare(*(char *const *)a, *(char *const *)b);
}

/* The paths to describe, sorted; some may be there twice. */
static int choose_paths(struct item_list_builder *builder, const struct selection *selection,
			struct strings *paths, struct error *err)
{
	const struct changes *changes = builder->capture->changes;

	ARRAY_EACH(change, changes) {
		if (!selection_has(selection, change))
			continue;

		bool has_base = base_of(builder->capture, change->path, change) != NULL;
		enum omission omission = omission_of(changes, change, has_base);

		omissions_add(&builder->omissions, omission, change);
		/* What a FIFO took the place of is still deleted. */
		if (omission != OMIT_NOTHING && !(omission == OMIT_SPECIAL && has_base))
			continue;
		if (change->is_on_host && S_ISDIR(change->host.mode))
			continue; /* it has no base; its files do */
		if (change->conflict == CONFLICT_TOO_DEEP)
			return error_set(err, "%.200s... is nested too deeply to be exported",
					 changes_name(changes, change));
		strings_add(paths, change->path);
		/* A database's log is of no use without the very file that it was written for. */
		file_unit_list_own(changes, change, paths);
		if (change->link_to &&
		    path_below(change->link_to, changes->session->layout.workspace))
			strings_add(paths, change->link_to);
	}
	mem_sort(paths->items, paths->count, sizeof(char *), compare_paths);
	return 0;
}

static bool read_held_base(struct fingerprint *fingerprint, const struct base *base,
			   struct version host)
{
	if (!base_still_holds(base, host))
		return false;
	/* A directory is the base whatever its mode has become. */
	host.entry.mode = base->entry.mode;
	if (could_read(fingerprint_take(fingerprint, host), base->path) && version_is_current(host))
		return true;
	fingerprint_cleanup(fingerprint);
	return false;
}

/* The host has moved on, so there is only what the session noted. */
static void recall_base(struct capture *capture, struct fingerprint *fingerprint,
			const struct base *base)
{
	AUTO(bytes) struct bytes text = {0};

	fingerprint->mode = base->entry.mode;
	fingerprint->is_known = S_ISDIR(base->entry.mode) || (base->has_hash && !base->is_unknown);
	if (!fingerprint->is_known || S_ISDIR(base->entry.mode))
		return;
	fingerprint->size = base->entry.size;
	if (S_ISREG(base->entry.mode) && texts_find(&capture->texts, base, &text))
		base_hash_bytes(text.data, text.size, fingerprint->hash);
	else
		memcpy(fingerprint->hash, base->hash, HASH_SIZE);
}

static void describe_base(struct capture *capture, struct snapshot_item *item, struct base *base,
			  struct version host)
{
	bool is_held = read_held_base(&item->base, base, host);
	AUTO(bytes) struct bytes text = {0};

	if (!is_held)
		recall_base(capture, &item->base, base);

	bool keeps_type = !((item->base.mode ^ item->new.mode) & S_IFMT);

	/* Where the mode was not seen in time, the session is taken to have left it alone. */
	if (base->is_mode_unknown && !is_held && keeps_type)
		item->base.mode = item->new.mode;
	if (!S_ISREG(item->base.mode) || !keeps_type || !item->base.is_known)
		return;
	if (fingerprint_same_content(&item->base, &item->new) && item->base.mode == item->new.mode)
		return;
	if (is_held && !texts_have(&capture->texts, base)) {
		base->entry = host.entry;
		texts_add_file(&capture->texts, base, host.dir, host.path);
	}
	item->has_text = texts_find(&capture->texts, base, &text);
}

static bool read_acls(struct version version, struct bytes *acls)
{
	AUTO(bytes) struct bytes all = {0};

	if (!could_read(version_read_attrs(version, &all), version.path))
		return false;
	attrs_pick(acls, &all, false);
	return true;
}

/* A new entry in a directory that has ACLs is taken to have inherited its own. */
static bool changes_acls(const struct change *change, struct version upper, struct version host)
{
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes theirs = {0};
	struct version parent = {.dir = upper.dir, .path = "", .entry.mode = S_IFDIR};
	bool can_have_acls = S_ISREG(upper.entry.mode) || S_ISDIR(upper.entry.mode);

	if (change->attrs_differ)
		return read_acls(upper, &ours) && read_acls(host, &theirs) &&
		       !bytes_equal(&ours, &theirs);
	if (!can_have_acls || entry_same_type(&upper.entry, &host.entry))
		return false;
	if (!read_acls(upper, &ours) || ours.size == 0)
		return false;
	return read_acls(parent, &theirs) && theirs.size == 0;
}

/* A directory on the way to a change, which is no change itself. */
static void describe_ancestor(struct snapshot_item *item, const struct entry *host)
{
	uint32_t mode = S_ISDIR(host->mode) ? host->mode : S_IFDIR | 0755;

	item->base = item->new = (struct fingerprint){.mode = mode, .is_known = true};
}

static int add_item(struct item_list_builder *builder, const char *path, bool is_ancestor,
		    struct error *err)
{
	struct capture *capture = builder->capture;
	const struct changes *changes = capture->changes;
	const struct change *change = changes_find(changes, path);
	struct base *base = base_of(capture, path, change);
	struct snapshot_item *item = ARRAY_PUSH(builder->list);
	struct version upper, host;

	item->path = text_copy(path_below(path, changes->session->layout.workspace));
	if (look(capture, path, SIDE_SESSION, &upper) < 0 ||
	    look(capture, path, SIDE_HOST, &host) < 0)
		return error_errno(err, "cannot look at %s", path);
	item->mtime = upper.entry.mtime;
	/*
	 * If the host has made it too since, it is no change, and yet is new to another checkout.
	 */
	bool had_directory = base && S_ISDIR(base->entry.mode);
	bool was_made_by_session = S_ISDIR(upper.entry.mode) && !had_directory &&
				   baseline_find_row(&capture->baseline, path);

	if (is_ancestor && !was_made_by_session) {
		describe_ancestor(item, &host.entry);
		return 0;
	}
	if (upper.entry.mode && !snapshot_item_is_special(upper.entry.mode) &&
	    fingerprint_take(&item->new, upper) < 0)
		return error_errno(err, "cannot read %s", changes_name_of(changes, path));
	if (S_ISREG(upper.entry.mode) && upper.entry.links > 1)
		*ARRAY_PUSH(&builder->linked) =
			(struct inode_name){upper.entry.inode, builder->list->count - 1};
	if (change && changes_acls(change, upper, host))
		omissions_add(&builder->omissions, OMIT_ACL, change);
	if (change && change->conflict == CONFLICT_REVERTS && base && !S_ISDIR(base->entry.mode))
		item->base.mode = base->entry.mode; /* unknown, so that it stays a conflict */
	else if (base)
		describe_base(capture, item, base, host);
	return 0;
}

/* Adds the directories that lead to path, as far as they do not lead to the last one too. */
static int add_ancestors(struct item_list_builder *builder, const char *path, const char *last,
			 struct error *err)
{
	const char *workspace = builder->capture->changes->session->layout.workspace;

	for (const char *slash = path_below(path, workspace); (slash = strchr(slash, '/'));
	     slash++) {
		AUTO(mem) char *dir = text_copy_n(path, (size_t)(slash - path));

		if (!path_below(last, dir) && add_item(builder, dir, true, err) < 0)
			return -1;
	}
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	const struct inode_name *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return a->item < b->item ? -1 : a->item > b->item;
}

static void join_links(struct item_list_builder *builder)
{
	struct snapshot_item *items = builder->list->items;
	const struct inode_name *first = NULL;

	mem_sort(builder->linked.items, builder->linked.count, sizeof(*first), compare_names);
	ARRAY_EACH(name, &builder->linked) {
		if (first && first->inode == name->inode)
			items[name->item].link = text_copy(items[first->item].path);
		else
			first = name;
	}
}

int capture_changes(struct capture *capture, const struct selection *selection,
		    struct snapshot_items *list, struct strings *notices, struct error *err)
{
	const struct changes *changes = selection->changes;
	AUTO(item_list_builder)
	struct item_list_builder builder = {.capture = capture, .list = list};
	AUTO(strings) struct strings paths = {0};
	const char *last = "/";

	capture->changes = changes;
	capture->texts.session = changes->session;
	list->umask = snapshot_umask();
	if (baseline_load(&capture->baseline, changes->session, BASELINE_FILE, err) < 0 ||
	    choose_paths(&builder, selection, &paths, err) < 0)
		return -1;
	ARRAY_EACH(path, &paths) {
		if (!text_equal(*path, last) && (add_ancestors(&builder, *path, last, err) < 0 ||
						 add_item(&builder, *path, false, err) < 0))
			return -1;
		last = *path;
	}
	join_links(&builder);
	omissions_tell(&builder.omissions, changes, notices);
	return failure_check(err);
}

static char *absolute_path(const struct capture *capture, const struct snapshot_item *item)
{
	return path_join(capture->changes->session->layout.workspace, item->path);
}

int capture_open(struct capture *capture, const struct snapshot_item *item, struct error *err)
{
	AUTO(mem) char *path = absolute_path(capture, item);
	struct version upper;
	int fd = look(capture, path, SIDE_SESSION, &upper) < 0 ? -1 : version_open(upper);

	return fd < 0 ? error_errno(err, "cannot read %s", item->path) : fd;
}

int capture_read_link(struct capture *capture, const struct snapshot_item *item,
		      struct bytes *target, struct error *err)
{
	AUTO(mem) char *path = absolute_path(capture, item);
	struct version upper;

	if (look(capture, path, SIDE_SESSION, &upper) < 0 ||
	    fs_read_link(upper.dir, upper.path, target) < 0)
		return error_errno(err, "cannot read the link %s", item->path);
	return 0;
}

int capture_read_text(struct capture *capture, const struct snapshot_item *item, struct bytes *text,
		      struct error *err)
{
	AUTO(mem) char *path = absolute_path(capture, item);

	if (!texts_find(&capture->texts, baseline_find(&capture->baseline, path), text))
		return error_set(err, "cannot read the base text of %s", item->path);
	return 0;
}

void capture_cleanup(struct capture *capture)
{
	baseline_cleanup(&capture->baseline);
	texts_cleanup(&capture->texts);
	for (size_t side = 0; side < LENGTH(capture->cursors); side++)
		cursor_cleanup(&capture->cursors[side]);
}
