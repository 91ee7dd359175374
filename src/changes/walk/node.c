#include "changes/walk/node.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "overlay/marks.h"

struct version node_upper(const struct node *node)
{
	return version_at(node->upper_dir, node->name, &node->upper);
}

struct version node_host(const struct node *node)
{
	return version_at(node->host_dir, node->name, &node->host);
}

bool node_is_in_layer(const struct node *node)
{
	return node->upper.mode || node->whited_out;
}

bool node_must_stay_in_layer(const struct node *node)
{
	return !node->parent || node->parent->keeps_mark;
}

bool node_is_off_limits(const struct node *node)
{
	return node->zone == ZONE_HIDDEN || node->zone == ZONE_OWN;
}

static struct baseline_row ask_for_base(const struct changes *changes, const struct node *node,
					bool name_is_known)
{
	const struct node *parent = node->parent;
	struct base_question question = {.path = node->path,
					 .host = node_host(node),
					 .upper = node_upper(node),
					 .identity = DIRECTORY_UNSURE};

	/* When the session first wrote there says which save of the host's it can have seen. */
	question.upper.entry.btime = changes_original(changes, node->path, &node->upper)->btime;
	if (parent) {
		/* The host added it to a directory that an earlier run had already covered. */
		bool was_never_shown = parent->was_covered && !name_is_known;

		question.parent = &parent->host;
		question.parent_inode = parent->identity == DIRECTORY_REMADE
						? parent->base.entry.inode
						: parent->host.inode;
		question.shows_saves = parent->identity != DIRECTORY_UNSURE && !was_never_shown;
		question.identity = was_never_shown ? DIRECTORY_NEW : parent->identity;
	}
	return infer_base(&changes->state->evidence, &question);
}

static bool can_be_made(const struct node *node)
{
	const struct node *above = node->parent;

	while (above->parent && !above->host.mode)
		above = above->parent;
	return S_ISDIR(above->host.mode) &&
	       could_read(faccessat(AT_FDCWD, above->path, W_OK | X_OK, AT_EACCESS), above->path);
}

void node_begin_beside(const struct changes *changes, struct node *node)
{
	const struct baseline_row *row = baseline_find_row(&changes->state->baseline, node->path);
	bool was_committed = row && row->origin == ORIGIN_COMMIT;

	node->zone = ZONE_REVIEWED;
	node->is_beside = true;
	if (node->host.mode ? was_committed : can_be_made(node))
		return;
	node->blocked_length = (uint32_t)strlen(node->path);
	node->host = (struct entry){0};
	node->is_resized = false;
}

/*
 * No time stamp is needed where the session was not shown the host's entry. A directory stands for
 * the host's, if there is one, and its entries are judged each by itself.
 */
static struct baseline_row base_as_given(const struct changes *changes, const struct node *node)
{
	struct baseline_row row = {.base = {.path = node->path, .entry = node->given.entry}};
	struct base *base = &row.base;
	struct texts *texts = changes->state->evidence.texts;

	if (S_ISDIR(base->entry.mode) && !S_ISDIR(node->host.mode))
		return (struct baseline_row){0};
	if (texts && S_ISREG(base->entry.mode) && S_ISREG(node->upper.mode) &&
	    !node->parent->git.internal)
		texts_add_file(texts, base, node->given.dir, node->given.path);
	else
		base_add_hash(base, node->given.dir, node->given.path);
	if (S_ISDIR(base->entry.mode)) {
		base->entry.inode = node->host.inode;
		base->entry.btime = node->host.btime;
	} else {
		base->entry = (struct entry){.mode = base->entry.mode, .size = base->entry.size};
	}
	return row;
}

void node_find_base(const struct changes *changes, struct node *node)
{
	const struct baseline_row *stored =
		baseline_find_row(&changes->state->baseline, node->path);
	struct baseline_row row = {0}; /* beside the workspace, the session was shown nothing */

	node->base_is_stored = stored && stored->kind == ROW_BASE;
	node->is_given = node->parent && node->zone == ZONE_REVIEWED &&
			 lowers_find(node->parent->lowers, node->name, &node->given);
	if (stored && stored->kind == ROW_BASE)
		row = *stored;
	else if (node->is_given)
		row = base_as_given(changes, node);
	else if (!node->is_beside)
		row = ask_for_base(changes, node, stored != NULL);
	node->base = row.base;
	node->base.path = node->path;
	node->origin = row.origin;
	node->has_covered_row = row.is_covered;
	node->was_covered = row.is_covered && node->zone == ZONE_REVIEWED;
}

static bool host_has_base(const struct node *node)
{
	return base_still_holds(&node->base, node_host(node));
}

/* A git directory that was made anew is another repository, whatever its files are. */
static bool can_be_remade(const struct node *node)
{
	if (!node->parent || node->parent->git.internal || text_equal(node->name, ".git"))
		return false;
	return S_ISDIR(node->base.entry.mode) && !node->base.is_unknown;
}

bool node_is_remade(const struct node *node)
{
	if (!can_be_remade(node) || !S_ISDIR(node->host.mode))
		return false;
	/* One that is older than the base was moved here, and has another history. */
	return !host_has_base(node) && node->host.btime >= node->base.entry.btime;
}

static enum directory_identity identity_of(const struct changes *changes, const struct node *dir)
{
	if (!S_ISDIR(dir->base.entry.mode)) {
		bool both_made_it = dir->base_is_stored && S_ISDIR(dir->host.mode);
		bool parent_is_same = dir->parent && dir->parent->identity == DIRECTORY_SAME;

		if (both_made_it && parent_is_same &&
		    entry_is_older(&dir->host, changes->session->started))
			return DIRECTORY_SAME;
		return DIRECTORY_NEW;
	}
	/* All that a commit during the run put into a new directory has a base. */
	bool was_made_by_commit =
		dir->origin == ORIGIN_COMMIT && dir->base.entry.btime >= changes->session->started;

	if (host_has_base(dir))
		return was_made_by_commit ? DIRECTORY_NEW : DIRECTORY_SAME;
	/* Git removes and makes directories as it switches branches. Each entry is judged alone. */
	bool may_come_back = can_be_remade(dir) && !S_ISDIR(dir->host.mode);

	return may_come_back || node_is_remade(dir) ? DIRECTORY_REMADE : DIRECTORY_UNSURE;
}

static bool is_displaced(const struct node *dir)
{
	if (dir->parent && dir->parent->is_displaced)
		return true;
	if (!S_ISDIR(dir->base.entry.mode))
		return false;
	return !S_ISDIR(dir->host.mode) ||
	       (dir->identity == DIRECTORY_UNSURE && !dir->base.is_unknown);
}

void node_enter(const struct changes *changes, struct node *dir, int upper, int host)
{
	const struct session *session = changes->session;
	const struct node *parent = dir->parent;
	bool holds_objects =
		parent && gitdir_treatment(session, parent->git, dir->path) == TREAT_ADD_ONLY;

	dir->git = gitdir_enter(session, parent ? parent->git : GIT_PLACE_OUTSIDE, dir->path, upper,
				host);
	dir->identity = identity_of(changes, dir);
	dir->is_opaque = marks_is_opaque(upper) || (parent && parent->is_covered);

	bool is_replaced = upper < 0 || (dir->is_opaque && S_ISDIR(dir->base.entry.mode));
	bool is_git_dir = dir->git.from == strlen(dir->path) + 1;

	dir->is_displaced = !holds_objects && is_displaced(dir);
	dir->is_covered = !holds_objects && is_replaced && !node_is_off_limits(dir);
	if (is_git_dir && (dir->is_covered || dir->was_covered))
		dir->git.recreated = true;
	dir->keeps_mark =
		node_is_off_limits(dir) || (dir->is_covered && dir->zone == ZONE_UNREVIEWED);
	dir->keeps_mark |= parent && parent->keeps_mark;
	if (!parent || parent->has_rules_below)
		dir->has_rules_below = zone_has_rules_below(&session->layout, dir->path);
}

bool node_is_only_hosts(const struct node *node)
{
	bool was_never_there = node->is_given && !node->given.entry.mode;

	return !node->upper.mode && !node->base.entry.mode &&
	       (was_never_there || node->origin == ORIGIN_BRANCH);
}

bool node_differs_from_given(const struct node *node)
{
	if (!node->is_given || node->parent->git.internal)
		return false;
	if (!node->upper.mode || !node->given.entry.mode)
		return node->upper.mode != node->given.entry.mode;
	return compare_versions(node_upper(node), node->given) != 0;
}

bool node_builds_on_given(const struct node *node)
{
	if (!node->is_given || !node->parent || node->parent->git.internal ||
	    text_equal(node->name, ".git"))
		return false;
	if (node->origin == ORIGIN_START)
		return true;
	if (!node->upper.mode || !node->base.entry.mode)
		return !node->upper.mode != !node->base.entry.mode;
	return !base_has_same_content(&node->base, node_upper(node));
}

bool node_is_untouched(const struct node *node)
{
	const struct base *base = &node->base;
	bool is_dir = S_ISDIR(node->upper.mode);

	if (is_dir && !base->entry.mode)
		return (node->is_given && S_ISDIR(node->given.entry.mode)) ||
		       node->origin == ORIGIN_BRANCH;
	if (is_dir && S_ISDIR(base->entry.mode) && !base->has_hash)
		return !S_ISDIR(node->host.mode) || !host_has_base(node);
	/* Where the host still has the base, the comparison with the host has said all. */
	if (!is_dir && entry_is_untouched(&base->entry, &node->host))
		return false;
	return base_has_same_content(base, node_upper(node));
}

/* The host has the same directory. Its mode and attributes may still have changed. */
static enum conflict directory_conflict(const struct node *node)
{
	if (!S_ISDIR(node->upper.mode))
		return CONFLICT_NONE;
	if (!node->base.has_hash)
		return CONFLICT_UNSURE;
	return base_has_same_content(&node->base, node_host(node)) ? CONFLICT_NONE
								   : CONFLICT_EDITED;
}

enum conflict node_conflict(const struct node *node)
{
	const struct node *parent = node->parent;

	if (node->blocked_length)
		return CONFLICT_NONE;
	if (node->zone == ZONE_OWN)
		return CONFLICT_PROTECTED;
	if (node->zone == ZONE_HIDDEN)
		return CONFLICT_HIDDEN;
	if (node->host.is_mounted && !(S_ISDIR(node->host.mode) && S_ISDIR(node->upper.mode)))
		return CONFLICT_MOUNTED;
	if (parent && parent->is_displaced)
		return CONFLICT_DIRECTORY;
	if (host_has_base(node) || node_is_remade(node))
		return S_ISDIR(node->host.mode) ? directory_conflict(node) : CONFLICT_NONE;
	if (!node->base.entry.mode)
		return node->upper.mode ? CONFLICT_CREATED : CONFLICT_ADDED_INSIDE;
	if (node->host.mode && node->base.is_unknown && !node->base.has_hash)
		return CONFLICT_UNSURE;
	if (S_ISDIR(node->base.entry.mode))
		return CONFLICT_DIRECTORY;
	return node->host.mode ? CONFLICT_EDITED : CONFLICT_DELETED;
}

struct change node_change(const struct node *node, enum conflict conflict)
{
	struct git_place place = node->parent ? node->parent->git : GIT_PLACE_OUTSIDE;
	enum git_role role = gitdir_role(place, node->path);
	const char *in_git = node->path + place.from;
	bool holds_refs = path_below(in_git, "refs") || text_equal(in_git, "packed-refs");
	bool drops_refs =
		place.recreated && place.internal && holds_refs && S_ISREG(node->host.mode);

	return (struct change){
		.path = text_copy(node->path),
		.sensitive = drops_refs ? REPLACES_HISTORY : NULL,
		.host = node->host,
		.upper = node->upper,
		.git_from = place.from,
		.unit_length = node->blocked_length,
		.hold = node->blocked_length ? HOLD_PLACE_TAKEN : HOLD_NONE,
		.is_beside = node->is_beside,
		.is_given = node_builds_on_given(node),
		.layer = (int16_t)node->layer,
		.repository = (int16_t)(role == GIT_CHECKOUT ? place.repository : -1),
		.kind = change_kind_of(&node->host, &node->upper, node->differences),
		.conflict = conflict,
		.git = role,
		.attrs_differ = (node->differences & DIFFER_ATTRS) != 0,
		.same_content = S_ISREG(node->upper.mode) &&
				!(node->differences & (DIFFER_TYPE | DIFFER_CONTENT)),
		.saved_meanwhile = node->origin == ORIGIN_SAVE && !S_ISDIR(node->base.entry.mode),
	};
}
