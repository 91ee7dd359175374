#include "changes/walk/walk.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/progress.h"
#include "baseline/compare.h"
#include "changes/given.h"
#include "changes/walk/stat_batch.h"
#include "overlay/marks.h"

struct layer_walk {
	struct changes *changes;
	const struct walk_listener *listener;
	struct error *err;
};

/* What a visit found, at the path or below it. A visit that fails gives -1. */
enum visit_outcome {
	CHANGED = 1 << 0,
	UPPER_STAYS = 1 << 1, /* the upper directory keeps an entry */
	HOST_STAYS = 1 << 2,  /* the host keeps an entry, although the session covered it */
};

static int visit(const struct layer_walk *walk, struct node *node);

static void tell(const struct layer_walk *walk, const struct node *node, enum finding finding)
{
	if (walk->listener)
		walk->listener->hear(walk->listener->context, node, finding);
}

static int keep(const struct layer_walk *walk, const struct node *node)
{
	tell(walk, node, FOUND_WORK);
	return UPPER_STAYS;
}

static int host_stays(const struct node *node)
{
	return node->host.mode ? HOST_STAYS : 0;
}

static int add_change(const struct layer_walk *walk, const struct node *node,
		      enum conflict conflict)
{
	struct change change = node_change(node, conflict);

	if (conflict == CONFLICT_EDITED) {
		change.base = mem_zeroed(1, sizeof(*change.base));
		*change.base = node->base;
		change.base->path = change.path;
	}
	*ARRAY_PUSH(walk->changes) = change;
	/* What the host added to a directory that an earlier run covered is not the session's. */
	if (node_is_in_layer(node) || (node->parent && node->parent->is_covered))
		keep(walk, node);
	return CHANGED | UPPER_STAYS;
}

/* Both made the same change. The host may yet take its own back, by switching branches. */
static bool is_shared_change(const struct node *node)
{
	const struct base *base = &node->base;

	if (!node->parent || !base->path)
		return false;
	if (node->differences || S_ISDIR(node->upper.mode))
		return false;
	if (node->whited_out)
		return base_state(base) != BASE_ABSENT || node->parent->is_displaced;
	if (base_state(base) == BASE_ABSENT)
		return node->base_is_stored || !marks_is_copy(node->upper_dir, node->name);

	bool host_wrote_it = base->entry.ctime != node->host.ctime;

	return host_wrote_it && base->has_hash && !base_has_same_content(base, node_upper(node));
}

/*
 * An undo of the partial commit that wrote it would make it a change again. Where the user has
 * edited it since, the session follows them, but only once it is resumed.
 */
static bool may_be_undone(const struct changes *changes, const struct node *node)
{
	bool follows_host = node->differences && changes->session->state != SESSION_RUNNING;

	return node->origin == ORIGIN_MERGE || node->origin == ORIGIN_BRANCH ||
	       (node->origin == ORIGIN_COMMIT && !follows_host);
}

/* The path is no change. Its entry can go, unless it is needed later. */
static int visit_unchanged(const struct layer_walk *walk, const struct node *node)
{
	if (node_is_in_layer(node)) {
		if (may_be_undone(walk->changes, node))
			return keep(walk, node);
		if (is_shared_change(node)) {
			/*
			 * What the session deleted may live on where the host moved the directory.
			 */
			bool was_moved_away =
				node->parent->is_displaced && !node->parent->host.mode;

			return keep(walk, node) | (was_moved_away ? CHANGED : 0);
		}
		/* Beside the workspace, nothing of the host's would show in its place. */
		if (node_must_stay_in_layer(node) || node->is_beside ||
		    node_completes_unit(walk->changes, node) || node_differs_from_given(node))
			return keep(walk, node);
	}
	tell(walk, node, FOUND_NO_WORK);
	return 0;
}

/* The path stays in the session as the session left it. */
static int visit_unjudged(const struct layer_walk *walk, const struct node *node)
{
	const struct node *parent = node->parent;
	bool takes_over_mark = parent->is_covered && parent->upper.mode && !parent->keeps_mark;

	if (takes_over_mark)
		tell(walk, node, FOUND_UNJUDGED);
	return (node_is_in_layer(node) || takes_over_mark ? UPPER_STAYS : 0) | host_stays(node);
}

static int visit_name(const struct layer_walk *walk, const struct node *dir, int upper, int host,
		      const char *name, const struct stat_pair *stat_pair)
{
	const struct changes *changes = walk->changes;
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
			    .blocked_length = dir->blocked_length,
			    .upper = stat_pair->upper,
			    .host = stat_pair->host,
			    .is_resized = stat_pair->is_resized};

	if (dir->has_rules_below)
		node.zone = zone_of(&changes->session->layout, dir->layer, dir->zone, path);
	errno = stat_pair->failure;
	if (stat_pair->failure)
		return error_errno(walk->err, "cannot look at %s", path);
	node.whited_out = node.upper.whiteout;
	if (node.whited_out)
		node.upper = (struct entry){0};
	if (node.zone == ZONE_UNREVIEWED && strings_search(&changes->state->outside.work, path))
		node_begin_beside(changes, &node);
	return visit(walk, &node);
}

static int visit_names(const struct layer_walk *walk, const struct node *dir, int upper, int host,
		       const struct strings *names)
{
	size_t batch_size = MIN(names->count, STAT_BATCH_SIZE);
	AUTO(mem) struct stat_pair *pairs = mem_resize(NULL, batch_size, sizeof(*pairs));
	int outcome = 0;

	for (size_t i = 0; i < names->count; i++) {
		char *const *name = &names->items[i];

		if (i % STAT_BATCH_SIZE == 0)
			stat_batch_take(pairs, upper, host, name,
					MIN(names->count - i, STAT_BATCH_SIZE));
		if (i > 0 && text_equal(name[0], name[-1]))
			continue; /* several sides have it */

		progress_tick();

		int found = visit_name(walk, dir, upper, host, *name, &pairs[i % STAT_BATCH_SIZE]);

		if (found < 0)
			return -1;
		outcome |= found;
	}
	return outcome;
}

static void note_repository(struct changes_state *state, const struct node *dir, int host)
{
	struct entry git;

	if (dir->git.recreated && dir->git.repository >= 0)
		state->recreated[dir->git.repository] = true;
	if (!dir->git.internal && could_read(fs_stat(host, ".git", &git), dir->path) && git.mode)
		strings_add(&state->work_trees, dir->path);
}

static int open_if_directory(struct version version)
{
	return S_ISDIR(version.entry.mode) ? fs_open_dir(version.dir, version.path) : FS_ABSENT;
}

static int visit_entries(const struct layer_walk *walk, struct node *dir)
{
	AUTO(fd) int upper = open_if_directory(node_upper(dir));
	AUTO(fd) int host = open_if_directory(node_host(dir));
	AUTO(strings) struct strings names = {0};
	bool is_in_use = walk->changes->session->state == SESSION_RUNNING && !walk->listener;
	bool upper_has_vanished = S_ISDIR(dir->upper.mode) && upper == FS_ABSENT;

	/* One that the host has removed just now reads as empty, as it was a moment before. */
	if (upper == -1 || host == -1 || (upper_has_vanished && !is_in_use))
		return error_errno(walk->err, "cannot open %s", dir->path);
	if (upper_has_vanished)
		return 0;
	AUTO(lowers)
	struct lowers lowers = dir->parent ? lowers_enter(dir->parent->lowers, dir->name)
					   : lowers_open(walk->changes->session, dir->layer);

	node_enter(walk->changes, dir, upper, host);
	note_repository(walk->changes->state, dir, host);
	tell(walk, dir, FOUND_ENTERED);

	bool hides_hosts_names = dir->is_covered || dir->was_covered;

	if (dir->is_covered && !dir->git.internal)
		lowers_list(&lowers, &names);
	if ((hides_hosts_names && fs_list(host, &names) < 0) || fs_list(upper, &names) < 0)
		return error_errno(walk->err, "cannot list %s", dir->path);
	dir->lowers = &lowers;

	int outcome = visit_names(walk, dir, upper, host, &names);

	dir->lowers = NULL;
	return outcome;
}

/* Whether the session made the directory, or changed its mode or attributes. */
static bool is_changed_directory(const struct node *node)
{
	/* An agent makes the directory for its memory or skills at every start, used or not. */
	bool is_top_of_rule = node->parent && node->parent->zone == ZONE_UNREVIEWED;

	if (node->zone == ZONE_UNREVIEWED || (is_top_of_rule && !node->host.mode))
		return false;
	if (node->zone != ZONE_REVIEWED && S_ISDIR(node->host.mode))
		return false;
	return node->differences && !node_is_untouched(node);
}

/* The session has a directory here. */
static int visit_directory(const struct layer_walk *walk, struct node *node)
{
	int below = visit_entries(walk, node);

	if (below < 0)
		return -1;

	bool is_needed_as_parent = (below & CHANGED) && !S_ISDIR(node->host.mode);

	if (is_changed_directory(node) || is_needed_as_parent) {
		bool replaces_unreviewed = node->zone == ZONE_UNREVIEWED && node->host.mode;

		return add_change(walk, node,
				  replaces_unreviewed ? CONFLICT_HOLDS_KEPT : node_conflict(node));
	}
	if ((below & UPPER_STAYS) || node->zone == ZONE_UNREVIEWED || node->was_covered)
		return keep(walk, node) | (below & CHANGED);
	return visit_unchanged(walk, node);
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

/* The host has a directory here, and the session has nothing, or something else. */
static int visit_removed_directory(const struct layer_walk *walk, struct node *node)
{
	struct changes *changes = walk->changes;
	int below = HOST_STAYS;

	if (gitdir_is_repository(changes->session, node->path, node->host_dir))
		strings_take(&changes->notices, text_format("the session removed the repository "
							    "%s; a commit leaves it in place",
							    changes_name_of(changes, node->path)));
	else
		below = visit_entries(walk, node);
	if (below < 0)
		return -1;
	if (node->zone == ZONE_REVIEWED && !(below & HOST_STAYS)) {
		note_if_linked(changes, node);
		return add_change(walk, node, node_conflict(node));
	}
	if (node->zone == ZONE_REVIEWED && node->upper.mode)
		return add_change(walk, node, CONFLICT_HOLDS_KEPT) | HOST_STAYS;
	return keep(walk, node) | (below & CHANGED) | HOST_STAYS;
}

/* Neither side has a directory here. */
static int visit_file(const struct layer_walk *walk, const struct node *node)
{
	enum conflict conflict = node->differences ? node_conflict(node) : CONFLICT_NONE;

	if (conflict && gitdir_role(node->parent->git, node->path) == GIT_NOTE)
		return visit_unchanged(walk, node);

	bool is_linked = note_if_linked(walk->changes, node);

	if (node->differences)
		return add_change(walk, node, conflict);
	return is_linked ? keep(walk, node) : visit_unchanged(walk, node);
}

static bool leads_to_review(const struct changes *changes, const struct node *node)
{
	const struct layout *layout = &changes->session->layout;

	if (zone_leads_to_review(layout, node->layer, node->path))
		return true;
	return outside_is_in_layer(changes->session, node->layer) &&
	       strings_search(&changes->state->outside.ancestors, node->path);
}

/* A git object that the host has, or a lock that the session's git left behind. */
static bool is_never_committed(const struct node *node, enum git_treatment treatment)
{
	bool are_directories = S_ISDIR(node->upper.mode) && S_ISDIR(node->host.mode);

	if (treatment == TREAT_ADD_ONLY)
		return node->host.mode && !are_directories;
	return treatment == TREAT_AS_STALE_LOCK && !S_ISDIR(node->upper.mode);
}

/* The session only counts as having left a deletion alone once that was committed. */
static bool differs_only_on_host(const struct node *node)
{
	bool may_be_untouched =
		node->upper.mode || (node->whited_out && node->origin == ORIGIN_COMMIT);

	return node->differences && may_be_untouched && node_is_untouched(node);
}

static unsigned find_differences(const struct node *node)
{
	if (!node->is_resized)
		return compare_versions(node_upper(node), node_host(node));
	return DIFFER_CONTENT | (node->upper.mode == node->host.mode ? 0 : DIFFER_MODE);
}

/* See changes/given.h. */
static bool changes_only_given(const struct node *node)
{
	return !node->differences && (node_is_in_layer(node) || node->parent->is_covered) &&
	       node_builds_on_given(node) && node_differs_from_given(node);
}

static int visit_given(const struct layer_walk *walk, struct node *node)
{
	struct change change = node_change(node, CONFLICT_NONE);

	given_set_aside(walk->changes, &change);
	if (!node_is_in_layer(node))
		tell(walk, node, FOUND_MISSING);
	if (S_ISDIR(node->given.entry.mode) && visit_entries(walk, node) < 0)
		return -1;
	return keep(walk, node);
}

static int visit_with_base(const struct layer_walk *walk, struct node *node)
{
	const struct node *parent = node->parent;
	bool has_directory = S_ISDIR(node->upper.mode) || S_ISDIR(node->host.mode);

	node_find_base(walk->changes, node);
	node->differences = find_differences(node);
	if (has_directory && node->depth > TWO_TREES_DEPTH_LIMIT)
		return add_change(walk, node, CONFLICT_TOO_DEEP) | host_stays(node);
	if (S_ISDIR(node->upper.mode))
		return visit_directory(walk, node);
	if (changes_only_given(node))
		return visit_given(walk, node);
	if (node_is_only_hosts(node))
		return (node->origin == ORIGIN_BRANCH ? keep(walk, node)
						      : visit_unchanged(walk, node)) |
		       host_stays(node);
	if (differs_only_on_host(node))
		return visit_unchanged(walk, node);
	if (!node_is_in_layer(node) && parent->is_covered)
		tell(walk, node, FOUND_MISSING);
	if (S_ISDIR(node->host.mode))
		return visit_removed_directory(walk, node);
	return node->zone == ZONE_UNREVIEWED ? UPPER_STAYS : visit_file(walk, node);
}

/* First come the paths that the rules, or git's, settle without a look at them. */
static int visit(const struct layer_walk *walk, struct node *node)
{
	const struct changes *changes = walk->changes;
	enum git_treatment treatment =
		gitdir_treatment(changes->session, node->parent->git, node->path);
	bool is_scratch = node->zone == ZONE_UNREVIEWED && !leads_to_review(changes, node);

	if (is_scratch || node->zone == ZONE_FOREIGN || treatment == TREAT_AS_UNIT)
		return visit_unjudged(walk, node);
	if (node_is_off_limits(node) && !node->upper.mode)
		return (node->whited_out ? UPPER_STAYS : 0) | host_stays(node);
	if (is_never_committed(node, treatment))
		return S_ISDIR(node->upper.mode) ? UPPER_STAYS
						 : visit_unchanged(walk, node) | host_stays(node);

	/* In a directory whose mark is gone, a name that the session knew shows through again. */
	bool has_no_whiteout = !node_is_in_layer(node) && !node->parent->is_covered;

	if (has_no_whiteout && baseline_find_row(&changes->state->baseline, node->path))
		return visit_unchanged(walk, node);
	return visit_with_base(walk, node);
}

static int walk_layer(const struct layer_walk *walk, int layer)
{
	const struct changes *changes = walk->changes;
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
		return error_errno(walk->err, "cannot look at %s", root.path);
	node_find_base(changes, &root);
	root.differences = find_differences(&root);
	return visit_directory(walk, &root) < 0 ? -1 : 0;
}

int walk_layers(struct changes *changes, const struct walk_listener *listener, struct error *err)
{
	const struct layer_walk walk = {changes, listener, err};

	for (int layer = 0; layer < (int)changes->session->layout.layers.count; layer++)
		if (walk_layer(&walk, layer) < 0)
			return -1;
	changes_sort(changes);
	links_resolve(changes);
	return 0;
}
