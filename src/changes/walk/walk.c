/*
 * Walks the upper directories beside the host's, and finds what the session changed. The cost
 * follows the size of the change: the host is listed only where the session covered a directory.
 */
#include <string.h>
#include <sys/param.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "changes/walk/node.h"
#include "changes/walk/stat_batch.h"
#include "overlay/marks.h"

/* What a visit found, at the path or below it. */
enum visit_outcome {
	CHANGED = 1 << 0,
	UPPER_STAYS = 1 << 1, /* the upper directory keeps an entry */
	HOST_STAYS = 1 << 2,  /* the host keeps an entry, although the session covered it */
};

static int visit(struct changes *changes, struct node *node, struct error *err);

static bool is_in_upper(const struct node *node)
{
	return node->upper.mode || node->whited_out;
}

static bool is_frozen(const struct node *node)
{
	return !node->parent || node->parent->frozen;
}

static int add_change(struct changes *changes, struct node *node, enum conflict conflict)
{
	struct change change = node_change(node, conflict);
	if (conflict == CONFLICT_EDITED) {
		change.base = mem_zeroed(1, sizeof(*change.base));
		*change.base = node->base;
		change.base->path = change.path;
	}
	*ARRAY_PUSH(changes) = change;
	/* What the host added where a mark once was is not the session's, and gets no base. */
	if (is_in_upper(node) || (node->parent && node->parent->covered))
		node_keep_base(changes, node);
	return CHANGED | UPPER_STAYS;
}

/* Both made the same change. The host may yet take its own back, by switching branches. */
static bool is_shared_change(const struct node *node)
{
	const struct base *base = &node->base;

	if (!node->parent || node->differences || S_ISDIR(node->upper.mode) || !base->path)
		return false;
	if (node->whited_out)
		return base->entry.mode != 0 || node->parent->displaced;
	if (!base->entry.mode)
		return node->base_is_stored || !marks_is_copy(node->upper_dir, node->name);
	return (base->flags & BASE_HASHED) && base->entry.ctime != node->host.ctime &&
	       !base_has_same_content(base, node->upper_dir, node->name, &node->upper);
}

/* The path is no change. Its entry goes, so that the next run sees the host's. */
static int drop(struct changes *changes, struct node *node)
{
	bool may_be_undone = (node->base.flags & BASE_MERGED) ||
			     ((node->base.flags & BASE_COMMITTED) && node->differences == 0);

	if (is_in_upper(node) && !may_be_undone && is_shared_change(node)) {
		node_keep_base(changes, node);
		/* What the session deleted here may live on where the host moved the directory. */
		return UPPER_STAYS |
		       (node->parent->displaced && !node->parent->host.mode ? CHANGED : 0);
	}
	/* Beside the workspace, nothing of the host's would show in its place. */
	if (is_in_upper(node) && (is_frozen(node) || may_be_undone || node->is_beside ||
				  node_completes_unit(changes, node))) {
		node_keep_base(changes, node);
		return UPPER_STAYS;
	}
	if (is_in_upper(node))
		node_tidy(changes, node, TIDY_DROP);
	node_keep_name(changes, node);
	return 0;
}

/* The path is none of the review's business, and stays in the session as the session left it. */
static int pass_over(struct changes *changes, const struct node *node)
{
	bool covered = node->parent->covered && !is_frozen(node) && node->parent->upper.mode;

	if (covered && S_ISDIR(node->upper.mode))
		node_tidy(changes, node, TIDY_MARK);
	if (covered && !is_in_upper(node) && node->host.mode && node->zone != ZONE_FOREIGN)
		node_tidy(changes, node, TIDY_WHITEOUT);
	return (is_in_upper(node) || covered ? UPPER_STAYS : 0) |
	       (node->host.mode ? HOST_STAYS : 0);
}

static int list_names(const struct node *dir, int upper, int host, struct strings *names)
{
	if ((dir->covered || dir->sealed) && fs_list(host, names) < 0)
		return -1;
	return fs_list(upper, names);
}

static int visit_name(struct changes *changes, const struct node *dir, int upper, int host,
		      const char *name, const struct stat_pair *stat_pair, struct error *err)
{
	AUTO(mem) char *path = path_join(dir->path, name);
	struct node node = {.parent = dir,
			    .path = path,
			    .name = name,
			    .layer = dir->layer,
			    .depth = dir->depth + 1,
			    .upper_dir = upper,
			    .host_dir = host,
			    .zone = dir->zone,
			    .is_beside = dir->is_beside,
			    .taken_length = dir->taken_length,
			    .upper = stat_pair->upper,
			    .host = stat_pair->host,
			    .is_resized = stat_pair->is_resized};

	if (dir->near_rules)
		node.zone = zone_of(&changes->session->layout, dir->layer, dir->zone, path);
	errno = stat_pair->failure;
	if (stat_pair->failure)
		return error_errno(err, "cannot look at %s", path);
	node.whited_out = node.upper.whiteout;
	if (node.whited_out)
		node.upper = (struct entry){0};
	if (node.zone == ZONE_UNREVIEWED && strings_search(&changes->state->outside.work, path))
		node_begin_beside(changes, &node);
	return visit(changes, &node, err);
}

static int visit_names(struct changes *changes, const struct node *dir, int upper, int host,
		       const struct strings *names, struct error *err)
{
	AUTO(mem)
	struct stat_pair *pairs =
		mem_resize(NULL, MIN(names->count, STAT_BATCH_SIZE), sizeof(*pairs));
	int outcome = 0;

	for (size_t i = 0; i < names->count; i++) {
		char *const *name = &names->items[i];

		if (i % STAT_BATCH_SIZE == 0)
			stat_batch_take(pairs, upper, host, name,
					MIN(names->count - i, STAT_BATCH_SIZE));
		if (i > 0 && strcmp(name[0], name[-1]) == 0)
			continue;

		int found = visit_name(changes, dir, upper, host, *name,
				       &pairs[i % STAT_BATCH_SIZE], err);

		if (found < 0)
			return -1;
		outcome |= found;
	}
	return outcome;
}

static void enter(struct changes *changes, struct node *dir, int upper, int host)
{
	const struct node *parent = dir->parent;
	bool had_one = S_ISDIR(dir->base.entry.mode);
	bool opaque = marks_is_opaque(upper) || (parent && parent->covered);
	bool is_same =
		had_one && base_still_holds(&dir->base, dir->host_dir, dir->name, &dir->host);
	bool is_hosts = dir->zone == ZONE_HIDDEN || dir->zone == ZONE_OWN;
	struct entry git;

	dir->git = gitdir_enter(changes->session, parent ? parent->git : GIT_PLACE_OUTSIDE,
				dir->path, upper, host);
	dir->trust = is_same ? TRUST_SAME : had_one ? TRUST_UNSURE : TRUST_NEW;
	/* Both made it, and the host's was there when this run began. */
	if (!had_one && dir->base_is_stored && host >= 0 && parent && parent->trust == TRUST_SAME &&
	    entry_is_older(&dir->host, changes->session->started))
		dir->trust = TRUST_SAME;
	/* Git removes and makes directories as it switches branches. Their entries speak for
	 * themselves. */
	if (dir->trust == TRUST_UNSURE && node_is_remade(dir))
		dir->trust = TRUST_REMADE;
	dir->displaced =
		(parent && parent->displaced) || (had_one && host < 0) ||
		(had_one && !is_same && !node_is_remade(dir) && !(dir->base.flags & BASE_UNSURE));
	dir->covered = !is_hosts && (upper < 0 || (opaque && had_one));
	if (parent && gitdir_treatment(changes->session, parent->git, dir->path) == TREAT_ADD_ONLY)
		dir->covered = dir->displaced = false;
	dir->sealed = dir->zone == ZONE_REVIEWED && (dir->base.flags & BASE_COVERING);
	if (dir->git.from == strlen(dir->path) + 1 && (dir->covered || dir->sealed)) {
		dir->git.recreated = true;
		if (dir->git.repository >= 0)
			changes->state->units[dir->git.repository].recreated = true;
	}
	dir->frozen = (parent && parent->frozen) || is_hosts ||
		      (dir->covered && dir->zone == ZONE_UNREVIEWED);
	dir->near_rules = (!parent || parent->near_rules) &&
			  zone_has_rules_below(&changes->session->layout, dir->path);
	if (opaque && upper >= 0 && !dir->frozen && parent)
		node_tidy(changes, dir, TIDY_UNMARK);
	if (!dir->git.internal && could_read(fs_stat(host, ".git", &git), dir->path) && git.mode)
		strings_add(&changes->state->work_trees, dir->path);
}

static int visit_entries(struct changes *changes, struct node *dir, struct error *err)
{
	AUTO(fd)
	int upper = S_ISDIR(dir->upper.mode) ? fs_open_dir(dir->upper_dir, dir->name) : FS_ABSENT;
	AUTO(fd)
	int host = S_ISDIR(dir->host.mode) ? fs_open_dir(dir->host_dir, dir->name) : FS_ABSENT;
	AUTO(strings) struct strings names = {0};

	if ((S_ISDIR(dir->upper.mode) && upper < 0) || (S_ISDIR(dir->host.mode) && host < 0)) {
		/* It was there a moment ago. */
		if (changes->session->state == SESSION_RUNNING && !changes->state->settling &&
		    upper != -1 && host != -1)
			return 0;
		return error_errno(err, "cannot open %s", dir->path);
	}
	enter(changes, dir, upper, host);
	if (list_names(dir, upper, host, &names) < 0)
		return error_errno(err, "cannot list %s", dir->path);
	return visit_names(changes, dir, upper, host, &names, err);
}

/* The session has a directory here. */
static int visit_directory(struct changes *changes, struct node *node, struct error *err)
{
	int below = visit_entries(changes, node, err);

	if (below < 0)
		return -1;

	bool host_has_one = S_ISDIR(node->host.mode);
	/* An agent makes the directory for its memory or skills at every start, used or not. */
	bool is_mere_place =
		node->parent && node->parent->zone == ZONE_UNREVIEWED && !node->host.mode;
	bool is_own_change =
		!is_mere_place && node->differences && !node_is_untouched(node) &&
		(node->zone == ZONE_REVIEWED || (node->zone != ZONE_UNREVIEWED && !host_has_one));

	if (is_own_change || ((below & CHANGED) && !host_has_one)) {
		bool blocks = node->zone == ZONE_UNREVIEWED && node->host.mode;

		return add_change(changes, node,
				  blocks ? CONFLICT_HOLDS_KEPT : node_conflict(node));
	}
	if (!(below & UPPER_STAYS) && node->zone != ZONE_UNREVIEWED && !node->sealed)
		return drop(changes, node);
	node_keep_base(changes, node);
	return (below & CHANGED) | UPPER_STAYS;
}

/* For links_resolve. Gives whether the session has a file with several names here. */
static bool note_if_linked(struct changes *changes, const struct node *node)
{
	if (!S_ISREG(node->upper.mode) || node->upper.links <= 1)
		return false;
	*ARRAY_PUSH(&changes->state->linked) =
		(struct linked){node_change(node, node_conflict(node)), !node->differences};
	return true;
}

/* The session has nothing here, or something other than a directory, and the host a directory. */
static int visit_covered(struct changes *changes, struct node *node, struct error *err)
{
	int below = HOST_STAYS;

	if (gitdir_is_repository(changes->session, node->path, node->host_dir))
		strings_take(
			&changes->notices,
			text_format("the session removed the repository %s; a commit leaves it "
				    "in place",
				    changes_name_of(changes, node->path)));
	else
		below = visit_entries(changes, node, err);
	if (below < 0)
		return -1;
	if (node->zone == ZONE_REVIEWED && !(below & HOST_STAYS)) {
		note_if_linked(changes, node);
		return add_change(changes, node, node_conflict(node));
	}
	if (node->zone == ZONE_REVIEWED && node->upper.mode)
		return add_change(changes, node, CONFLICT_HOLDS_KEPT) | HOST_STAYS;
	node_keep_base(changes, node);
	return (below & CHANGED) | UPPER_STAYS | HOST_STAYS;
}

/* Neither side has a directory here. */
static int visit_file(struct changes *changes, struct node *node)
{
	enum conflict conflict = node->differences ? node_conflict(node) : CONFLICT_NONE;

	if (conflict && gitdir_role(node->parent->git, node->path) == GIT_NOTE)
		return drop(changes, node);
	if (note_if_linked(changes, node) && !node->differences) {
		node_keep_base(changes, node);
		return UPPER_STAYS;
	}
	return node->differences ? add_change(changes, node, conflict) : drop(changes, node);
}

static bool leads_to_review(const struct changes *changes, const struct node *node)
{
	const struct layout *layout = &changes->session->layout;

	return zone_leads_to_review(layout, node->layer, node->path) ||
	       (outside_is_in_layer(layout, node->layer) &&
		strings_search(&changes->state->outside.ancestors, node->path));
}

/* Whether the rules, or git's, settle the path without a look at it. Sets *outcome if so. */
static bool is_exempt(struct changes *changes, struct node *node, int *outcome)
{
	const struct node *parent = node->parent;
	enum git_treatment treatment = gitdir_treatment(changes->session, parent->git, node->path);
	bool is_hosts = node->zone == ZONE_HIDDEN || node->zone == ZONE_OWN;
	bool both_directories = S_ISDIR(node->upper.mode) && S_ISDIR(node->host.mode);

	if (node->zone == ZONE_FOREIGN || treatment == TREAT_AS_UNIT ||
	    (node->zone == ZONE_UNREVIEWED && !leads_to_review(changes, node)))
		*outcome = pass_over(changes, node);
	else if (is_hosts && !node->upper.mode)
		*outcome =
			(node->whited_out ? UPPER_STAYS : 0) | (node->host.mode ? HOST_STAYS : 0);
	else if ((treatment == TREAT_ADD_ONLY && node->host.mode && !both_directories) ||
		 (treatment == TREAT_AS_LITTER && !S_ISDIR(node->upper.mode)))
		*outcome = S_ISDIR(node->upper.mode)
				   ? UPPER_STAYS
				   : drop(changes, node) | (node->host.mode ? HOST_STAYS : 0);
	else
		return false;
	return true;
}

/* In a directory whose mark is gone, a name that the session knew shows through again. */
static bool shows_through(struct changes *changes, const struct node *node)
{
	if (is_in_upper(node) || node->parent->covered ||
	    !base_index_has(&changes->state->baseline, node->path))
		return false;
	node_keep_name(changes, node);
	return true;
}

static int visit(struct changes *changes, struct node *node, struct error *err)
{
	int outcome;

	if (is_exempt(changes, node, &outcome))
		return outcome;
	if (shows_through(changes, node))
		return 0;
	node_find_base(changes, node);
	if (node->is_resized)
		node->differences =
			DIFFER_CONTENT | (node->upper.mode == node->host.mode ? 0 : DIFFER_MODE);
	else
		node->differences = compare_entries(node->upper_dir, node->host_dir, node->name,
						    &node->upper, &node->host);
	if ((S_ISDIR(node->upper.mode) || S_ISDIR(node->host.mode)) &&
	    node->depth > TWO_TREES_DEPTH_LIMIT)
		return add_change(changes, node, CONFLICT_TOO_DEEP) |
		       (node->host.mode ? HOST_STAYS : 0);
	if (S_ISDIR(node->upper.mode))
		return visit_directory(changes, node, err);
	/* A whiteout always hid something, so it only counts as untouched once it was committed. */
	if (node->differences &&
	    (node->upper.mode || (node->whited_out && (node->base.flags & BASE_COMMITTED))) &&
	    node_is_untouched(node))
		return drop(changes, node);
	if (!is_in_upper(node) && node->parent->covered && S_ISDIR(node->parent->upper.mode) &&
	    !is_frozen(node))
		node_tidy(changes, node, TIDY_WHITEOUT);
	if (S_ISDIR(node->host.mode))
		return visit_covered(changes, node, err);
	return node->zone == ZONE_UNREVIEWED ? UPPER_STAYS : visit_file(changes, node);
}

static int walk_layer(struct changes *changes, int layer, struct error *err)
{
	const struct layout *layout = &changes->session->layout;
	struct node root = {.path = layout->layers.items[layer].root,
			    .name = "",
			    .layer = layer,
			    .upper_dir = changes_root(changes, layer, SIDE_SESSION),
			    .host_dir = changes_root(changes, layer, SIDE_HOST)};

	if (root.upper_dir < 0)
		return 0;
	root.zone = zone_of(layout, layer, ZONE_UNREVIEWED, root.path);
	if (fs_stat(root.upper_dir, "", &root.upper) < 0 ||
	    fs_stat(root.host_dir, "", &root.host) < 0)
		return error_errno(err, "cannot look at %s", root.path);
	node_find_base(changes, &root);
	root.differences =
		compare_entries(root.upper_dir, root.host_dir, "", &root.upper, &root.host);
	return visit_directory(changes, &root, err) < 0 ? -1 : 0;
}

int walk_layers(struct changes *changes, struct error *err)
{
	const struct layout *layout = &changes->session->layout;

	for (int layer = 0; layer < (int)layout->layers.count; layer++)
		if (walk_layer(changes, layer, err) < 0)
			return -1;
	changes_sort(changes);
	links_resolve(changes);
	return base_index_check(&changes->state->baseline, changes->session, err);
}
