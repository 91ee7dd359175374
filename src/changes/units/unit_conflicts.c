/* Finds the units of files among the changes, and judges each against the host as a whole. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/open_files.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "changes/units/file_units.h"
#include "changes/units/unit_kinds.h"
#include "changes/walk/node.h"
#include "git/run.h"

/* What the host saves shows inside within this time. */
#define SHOWN_WITHIN (2 * SECOND)

struct unit_check {
	struct changes *changes;
	struct change *first;
	struct unit_place place;
	const char *root;
	int host, upper;
	int64_t since;	   /* the session has seen all that the host did to the unit before this */
	bool host_changed; /* the host's is no longer the version that the session started from */
	bool is_open;
	bool is_replaceable; /* the session's changes are a whole version by themselves */
	struct changes
		*surplus; /* deletions of what the host has besides, should the session's win */
};

static bool look(const struct unit_check *unit, int side, const char *path, struct entry *entry)
{
	return could_read(fs_stat(side, path_below(path, unit->root), entry), path) && entry->mode;
}

/*
 * Until when the session saw the host's changes to a unit: about until it first wrote there, which
 * is when its copy of the directory or main file was born.
 */
static int64_t seen_until(const struct unit_check *unit, const char *path)
{
	const struct session *session = unit->changes->session;
	struct entry own;

	if (!look(unit, unit->upper, path, &own) || own.whiteout)
		return session->created;

	int64_t born = changes_original(unit->changes, path, &own)->btime;

	if (born < session->started)
		return session->created;
	return born - SHOWN_WITHIN > session->started ? born - SHOWN_WITHIN : session->started;
}

static void check_open(struct unit_check *unit, const char *path, enum opening opening)
{
	/* The command itself may be the one that reads it. */
	if (!unit->is_open && unit->changes->session->state != SESSION_RUNNING)
		unit->is_open =
			open_files_include(unit->host, path_below(path, unit->root), opening);
}

/* For a member that is no change. Gives what the base says, if there is one, and else by_time. */
static bool has_changed(struct unit_check *unit, const char *path, const struct entry *host,
			bool by_time)
{
	const struct base *base = baseline_find(&unit->changes->state->baseline, path);

	if (unit_is_derived(unit->place, path))
		return false;
	if (base)
		return !base_still_holds(
			base, version_at(unit->host, path_below(path, unit->root), host));
	return by_time;
}

static void judge_directory(struct unit_check *unit, const char *path)
{
	AUTO(tree_walk)
	struct tree_walk walk = tree_walk_below(unit->host, path_below(path, unit->root), path);
	struct entry host;

	while (!unit->is_open && !unit->host_changed && tree_walk_next(&walk)) {
		const struct change *change = changes_find(unit->changes, walk.path);

		if (walk.type == DT_DIR) {
			tree_walk_enter(&walk);
			continue;
		}
		if (!could_read(fs_stat(walk.dir, walk.name, &host), walk.path))
			continue;
		if (!change)
			unit->host_changed = has_changed(unit, walk.path, &host,
							 !entry_is_older(&host, unit->since));
		/* A store is large, and nothing holds its files open for long. */
		if (S_ISREG(host.mode) && (change || !unit->place.kind->is_store))
			check_open(unit, walk.path, OPEN_FOR_WRITING);
	}
	could_read(tree_walk_check(&walk), path);
}

static void add_surplus(struct unit_check *unit, const char *path, const struct entry *host)
{
	*ARRAY_PUSH(unit->surplus) = (struct change){.path = text_copy(path),
						     .host = *host,
						     .unit_length = unit->first->unit_length,
						     .unit_kind = unit->first->unit_kind,
						     .layer = unit->first->layer,
						     .repository = -1,
						     .kind = CHANGE_DELETED};
}

/*
 * A journal or log file that the session never opened belongs to the host's version of the
 * database, however old it is.
 */
static void judge_member(struct unit_check *unit, const char *path, bool is_main)
{
	struct entry host, own;
	bool has_own = look(unit, unit->upper, path, &own) && !own.whiteout;

	if (look(unit, unit->host, path, &host))
		check_open(unit, path, OPEN_AT_ALL);
	if (changes_find(unit->changes, path))
		return;

	bool is_news =
		host.size > 0 && !has_own && !(is_main && entry_is_older(&host, unit->since));
	bool changed = has_changed(unit, path, &host, is_news);

	unit->host_changed |= changed;
	if (is_main || (has_own && changed))
		unit->is_replaceable = false;
	else if (!has_own && S_ISREG(host.mode))
		add_surplus(unit, path, &host);
}

static bool is_ignored(const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(mem) char *name = path_join(".", path_name(path));

	return git_ask(&(struct git_call){.work_tree = parent},
		       GIT("check-ignore", "-q", "--", name)) == 0;
}

static void hold(const struct unit_check *unit, struct change *change, bool is_conflict)
{
	bool concerns_rules =
		change->conflict == CONFLICT_HIDDEN || change->conflict >= CONFLICT_PROTECTED;

	change->hold = unit->is_open ? HOLD_OPEN : HOLD_BOTH_CHANGED;
	change->can_replace_unit = unit->is_replaceable;
	if (!is_conflict && !concerns_rules)
		change->conflict = CONFLICT_NONE;
	else if (!change->conflict)
		change->conflict = unit->is_open ? CONFLICT_OPEN : CONFLICT_UNIT;
}

static void judge(struct changes *changes, struct change *first, struct changes *surplus)
{
	AUTO(mem) char *path = file_unit_path(first);
	const struct unit_kind *kind = unit_kind_at(first->unit_kind);
	size_t earlier = surplus->count;
	struct unit_check unit = {.changes = changes,
				  .first = first,
				  .place = {kind, first->unit_length},
				  .root = changes->session->layout.layers.items[first->layer].root,
				  .host = changes_root(changes, first->layer, SIDE_HOST),
				  .upper = changes_root(changes, first->layer, SIDE_SESSION),
				  .is_replaceable = !unit_is_directory(kind),
				  .surplus = surplus};

	unit.since = seen_until(&unit, path);
	for (const struct change *change = first; change; change = file_unit_next(changes, change))
		unit.host_changed |= change->conflict != CONFLICT_NONE;
	if (unit_is_directory(kind))
		judge_directory(&unit, path);
	for (size_t i = 0; i < UNIT_SUFFIXES && kind->suffixes[i]; i++) {
		AUTO(mem) char *member = text_format("%s%s", path, kind->suffixes[i]);

		judge_member(&unit, member, i == 0);
	}

	bool is_held = unit.host_changed || unit.is_open;
	bool is_conflict = is_held && !kind->is_store && !is_ignored(path);

	unit.is_replaceable &= is_conflict && !unit.is_open;
	while (!unit.is_replaceable && surplus->count > earlier)
		change_release(&surplus->items[--surplus->count]);
	for (size_t i = earlier; i < surplus->count; i++)
		hold(&unit, &surplus->items[i], true);
	for (struct change *change = first; is_held && change;
	     change = file_unit_next(changes, change))
		hold(&unit, change, is_conflict);
}

static void mark_units(struct changes *changes, int layer)
{
	AUTO(unit_finder)
	struct unit_finder finder = {.root = changes->session->layout.layers.items[layer].root,
				     .host = changes_root(changes, layer, SIDE_HOST),
				     .upper = changes_root(changes, layer, SIDE_SESSION)};

	ARRAY_EACH(change, changes) {
		if (change->layer != layer || change->git != GIT_NONE || change->hold)
			continue;

		struct unit_place place =
			unit_find(&finder, change->path, &change->host, &change->upper);

		change->unit_kind = (uint8_t)unit_kind_number(place.kind);
		change->unit_length = (uint32_t)place.length;
	}
}

void unit_conflicts_find(struct changes *changes)
{
	AUTO(changes) struct changes surplus = {0};

	for (int layer = 0; layer < (int)changes->state->layer_count; layer++)
		if (changes_root(changes, layer, SIDE_SESSION) >= 0)
			mark_units(changes, layer);
	ARRAY_EACH(change, changes)
		if (change->unit_kind && file_unit_starts_at(changes, change))
			judge(changes, change, &surplus);
	ARRAY_EACH(change, &surplus)
		*ARRAY_PUSH(changes) = *change;
	surplus.count = 0;
	changes_sort(changes);
}

static bool is_changed_by_session(const struct changes *changes, const struct node *node,
				  const char *path)
{
	const struct base *base = baseline_find(&changes->state->baseline, path);
	struct version own, host;

	if (!could_read(version_find(&own, node->upper_dir, path_name(path)), path) ||
	    !own.entry.mode)
		return false;
	if (!could_read(version_find(&host, node->host_dir, path_name(path)), path))
		return false;
	if (own.entry.whiteout)
		return host.entry.mode != 0;
	if (base && base_has_same_content(base, own))
		return false;
	return compare_versions(own, host) != 0;
}

static bool has_changed_member(const struct changes *changes, const struct node *node,
			       struct unit_place place)
{
	for (size_t i = 0; i < UNIT_SUFFIXES && place.kind->suffixes[i]; i++) {
		AUTO(mem)
		char *other = text_format("%.*s%s", (int)place.length, node->path,
					  place.kind->suffixes[i]);

		if (!text_equal(other, node->path) && is_changed_by_session(changes, node, other))
			return true;
	}
	return false;
}

bool node_completes_unit(const struct changes *changes, const struct node *node)
{
	struct unit_place place = unit_by_suffix(node->path);

	if (place.kind && S_ISREG(node->upper.mode))
		return has_changed_member(changes, node, place);
	place.length = strlen(node->path);
	for (unsigned number = 1;
	     unit_may_be_main(&node->upper) && (place.kind = unit_kind_at(number)); number++)
		if (has_changed_member(changes, node, place))
			return true;
	return false;
}
