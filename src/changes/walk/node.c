#include "changes/walk/node.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "overlay/marks.h"

/*
 * A hash lets a file that the host only touched pass as unchanged, and a text lets it be merged.
 * Settling must not take long, so beyond these limits such a file is a conflict.
 */
enum {
	HASH_FILE_LIMIT = 16 << 20,
	HASH_TOTAL_LIMIT = 256 << 20,
	HASH_FILE_COST = 8 << 10 /* of opening one, as bytes */
};

static bool is_sealed_off(const struct node *node)
{
	return node->parent && node->parent->sealed;
}

/* Whether the host changed a file of the session's before anything was known of its content. */
static bool was_missed(const struct changes *changes, const struct node *node)
{
	bool is_deleted = !node->upper.mode && S_ISREG(node->base.entry.mode);
	bool is_edited = node->upper.mode == node->host.mode && node->upper.size <= TEXT_LIMIT;

	if (!S_ISREG(node->host.mode) || node->host.size > TEXT_LIMIT ||
	    (!is_deleted && !is_edited))
		return false;
	return !(node->base.flags & BASE_HASHED) &&
	       !run_log_find(&changes->state->run_log, SEEN_SHOWN, node->path) &&
	       !entry_is_older(&node->host, changes->session->started);
}

static void derive_base(struct changes *changes, struct node *node, bool name_is_known)
{
	struct changes_state *state = changes->state;
	struct query query = {.path = node->path,
			      .host = &node->host,
			      .upper = &node->upper,
			      .trust = TRUST_UNSURE};

	if (node->parent) {
		query.parent = &node->parent->host;
		query.parent_inode = node->parent->trust == TRUST_REMADE
					     ? node->parent->base.entry.inode
					     : node->parent->host.inode;
		query.may_be_shown = node->parent->trust != TRUST_UNSURE &&
				     (!is_sealed_off(node) || name_is_known);
		query.trust =
			is_sealed_off(node) && !name_is_known ? TRUST_NEW : node->parent->trust;
	}
	if (node->upper.mode && query.trust != TRUST_NEW &&
	    !(node->host.mode && entry_is_older(&node->host, changes->session->started)) &&
	    marks_is_copy(node->upper_dir, node->name))
		query.copied_type = node->upper.mode;
	node->base = run_log_derive(&state->run_log, &query);
	if (S_ISDIR(node->base.entry.mode) && node->base.flags == 0)
		base_add_hash(&node->base, node->host_dir, node->name);
	if ((query.trust == TRUST_SAME || query.trust == TRUST_REMADE) &&
	    was_missed(changes, node) &&
	    git_base_find_base(&state->clean, changes->session,
			       state->settling ? &state->texts : NULL, &node->base,
			       node->host.mode))
		run_log_weigh(&state->run_log, &query, &node->base);
}

static bool can_be_made(const struct node *node)
{
	const struct node *above = node->parent;

	while (above->parent && !above->host.mode)
		above = above->parent;
	return S_ISDIR(above->host.mode) &&
	       could_read(faccessat(AT_FDCWD, above->path, W_OK | X_OK, AT_EACCESS), above->path);
}

void node_begin_beside(struct changes *changes, struct node *node)
{
	struct base stored;
	bool was_committed = base_index_find(&changes->state->baseline, node->path, &stored) &&
			     (stored.flags & BASE_COMMITTED);

	node->zone = ZONE_REVIEWED;
	node->is_beside = true;
	if (node->host.mode ? was_committed : can_be_made(node))
		return;
	node->taken_length = (uint32_t)strlen(node->path);
	node->host = (struct entry){0};
	node->is_resized = false;
}

void node_find_base(struct changes *changes, struct node *node)
{
	struct base stored;
	bool is_known = base_index_find(&changes->state->baseline, node->path, &stored);

	node->base_is_stored = is_known && !(stored.flags & BASE_NAME_ONLY);
	if (node->base_is_stored)
		node->base = stored;
	else if (node->is_beside)
		node->base = (struct base){.path = node->path}; /* it was shown nothing there */
	else
		derive_base(changes, node, is_known);
}

static bool host_has_base(const struct node *node)
{
	return base_still_holds(&node->base, node->host_dir, node->name, &node->host);
}

bool node_is_remade(const struct node *node)
{
	const struct base *base = &node->base;
	bool is_in_git = node->parent && node->parent->git.internal;

	if (!node->parent || is_in_git || text_equal(node->name, ".git"))
		return false;
	if (!S_ISDIR(base->entry.mode) || !S_ISDIR(node->host.mode) || (base->flags & BASE_UNSURE))
		return false;
	/* One that is older than the base was moved here, and has another history. */
	return !host_has_base(node) && node->host.btime >= base->entry.btime;
}

bool node_is_untouched(const struct node *node)
{
	const struct base *base = &node->base;

	if (S_ISDIR(node->upper.mode) && S_ISDIR(base->entry.mode) && !(base->flags & BASE_HASHED))
		return !S_ISDIR(node->host.mode) || !host_has_base(node);
	/* Where the host still has the base, the comparison with the host has said all. */
	if (!S_ISDIR(node->upper.mode) && entry_same_version(&base->entry, &node->host) &&
	    base->entry.ctime == node->host.ctime)
		return false;
	return base_has_same_content(base, node->upper_dir, node->name, &node->upper);
}

static enum conflict directory_conflict(const struct node *node)
{
	if (!S_ISDIR(node->upper.mode))
		return CONFLICT_NONE;
	if (!(node->base.flags & BASE_HASHED))
		return CONFLICT_UNSURE;
	return base_has_same_content(&node->base, node->host_dir, node->name, &node->host)
		       ? CONFLICT_NONE
		       : CONFLICT_EDITED;
}

enum conflict node_conflict(const struct node *node)
{
	const struct node *parent = node->parent;

	if (node->taken_length)
		return CONFLICT_NONE;
	if (node->zone == ZONE_OWN)
		return CONFLICT_PROTECTED;
	if (node->zone == ZONE_HIDDEN)
		return CONFLICT_HIDDEN;
	if (node->host.is_mounted && !(S_ISDIR(node->host.mode) && S_ISDIR(node->upper.mode)))
		return CONFLICT_MOUNTED;
	if (parent && parent->displaced)
		return CONFLICT_DIRECTORY;
	if (host_has_base(node) || node_is_remade(node))
		return S_ISDIR(node->host.mode) ? directory_conflict(node) : CONFLICT_NONE;
	if (!node->base.entry.mode)
		return node->upper.mode ? CONFLICT_CREATED : CONFLICT_ADDED_INSIDE;
	if (node->host.mode && (node->base.flags & (BASE_UNSURE | BASE_HASHED)) == BASE_UNSURE)
		return CONFLICT_UNSURE;
	if (S_ISDIR(node->base.entry.mode))
		return CONFLICT_DIRECTORY;
	return node->host.mode ? CONFLICT_EDITED : CONFLICT_DELETED;
}

static enum change_kind kind_of(const struct node *node)
{
	if (!node->host.mode)
		return CHANGE_ADDED;
	if (!node->upper.mode)
		return CHANGE_DELETED;
	if (node->differences & DIFFER_TYPE)
		return CHANGE_TYPE;
	return node->differences == DIFFER_MODE ? CHANGE_MODE : CHANGE_MODIFIED;
}

struct change node_change(const struct node *node, enum conflict conflict)
{
	struct git_place place = node->parent ? node->parent->git : GIT_PLACE_OUTSIDE;
	enum git_role role = gitdir_role(place, node->path);
	const char *in_git = node->path + place.from;
	bool drops_refs = place.recreated && place.internal && S_ISREG(node->host.mode) &&
			  (path_below(in_git, "refs") || text_equal(in_git, "packed-refs"));

	return (struct change){
		.path = text_copy(node->path),
		.sensitive = drops_refs ? REPLACES_HISTORY : NULL,
		.host = node->host,
		.upper = node->upper,
		.git_from = place.from,
		.unit_length = node->taken_length,
		.hold = node->taken_length ? HOLD_PLACE_TAKEN : HOLD_NONE,
		.is_beside = node->is_beside,
		.layer = (int16_t)node->layer,
		.repository = (int16_t)(role == GIT_CHECKOUT ? place.repository : -1),
		.kind = kind_of(node),
		.conflict = conflict,
		.git = role,
		.attrs_differ = (node->differences & DIFFER_ATTRS) != 0,
		.same_content = S_ISREG(node->upper.mode) &&
				!(node->differences & (DIFFER_TYPE | DIFFER_CONTENT)),
		.saved_meanwhile =
			(node->base.flags & BASE_SHOWN) && !S_ISDIR(node->base.entry.mode),
		.selected = true,
	};
}

static void add_hash(struct changes_state *state, struct node *node)
{
	struct base *base = &node->base;
	const struct base *seen = run_log_find(&state->run_log, SEEN_FILE, node->path);

	if (seen && (seen->flags & BASE_HASHED) && entry_same_version(&seen->entry, &base->entry) &&
	    seen->entry.ctime == base->entry.ctime) {
		memcpy(base->hash, seen->hash, HASH_SIZE);
		base->flags |= BASE_HASHED;
	} else if (node->differences == 0) {
		base_add_hash(base, node->host_dir, node->name);
	}
}

/* While the host still has the base, its hash and its text can be had from there. */
static void add_text(struct changes_state *state, struct node *node)
{
	struct base *base = &node->base;
	bool wants_text = S_ISREG(node->upper.mode) && base->entry.size <= TEXT_LIMIT &&
			  !node->parent->git.internal;

	if (!entry_same_version(&base->entry, &node->host) ||
	    base->entry.ctime != node->host.ctime || base->entry.size > HASH_FILE_LIMIT ||
	    state->hashed_bytes > HASH_TOTAL_LIMIT)
		return;
	if (wants_text ? texts_have(&state->texts, base) : base->flags || node->base_is_stored)
		return;

	struct base now = *base;

	state->hashed_bytes += base->entry.size + HASH_FILE_COST;
	if (wants_text)
		texts_add_file(&state->texts, &now, node->host_dir, node->name);
	else
		base_add_hash(&now, node->host_dir, node->name);
	if (!(base->flags & BASE_HASHED))
		*base = now;
}

void node_keep_base(struct changes *changes, struct node *node)
{
	struct changes_state *state = changes->state;

	if (!state->settling)
		return;
	if (!node->base_is_stored && node->base.flags == 0 && node->base.entry.mode)
		add_hash(state, node);
	if (node->differences && node->base.entry.mode && !S_ISDIR(node->base.entry.mode) &&
	    !(node->base.flags & BASE_UNSURE))
		add_text(state, node);
	/* Its entries have their bases now, so a later run starts with the new directory. */
	if (node_is_remade(node)) {
		node->base.entry.inode = node->host.inode;
		node->base.entry.btime = node->host.btime;
	}
	if (node->covered && S_ISDIR(node->base.entry.mode))
		node->base.flags |= BASE_COVERING;
	base_put(&state->next_baseline, &node->base);
}

void node_keep_name(struct changes *changes, const struct node *node)
{
	const struct node *parent = node->parent;

	if (changes->state->settling && parent && (parent->covered || parent->sealed))
		base_put(&changes->state->next_baseline,
			 &(struct base){.path = node->path, .flags = BASE_NAME_ONLY});
}

void node_tidy(struct changes *changes, const struct node *node, enum tidy_action action)
{
	if (changes->state->settling)
		*ARRAY_PUSH(&changes->state->tidy) =
			(struct tidying){text_copy(node->path), node->layer, action};
}
