/* Finds the changes that take a commit back, and their conflicts with what was done since. */
#include <string.h>

#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "baseline/texts.h"
#include "commit/slots.h"
#include "commit/undo/undo.h"
#include "git/index.h"

const struct step *undo_step_of(const struct undo *undo, const struct change *change)
{
	/* A slot is named by the number of its step. */
	return change->stored_as ? &undo->commit.steps.items[strtoul(change->stored_as, NULL, 10)]
				 : NULL;
}

/* The session's directory that holds the step's path, borrowed. */
static int open_upper_parent(struct undo *undo, const struct step *step)
{
	return cursor_parent_in(&undo->upper,
				changes_root(&undo->changes, step->layer, SIDE_SESSION),
				step_relative(&undo->commit, step));
}

bool undo_session_has(struct undo *undo, const struct step *step)
{
	struct entry own;

	if (!undo->commit.is_partial)
		return true;
	return could_read_own(
		       fs_stat(open_upper_parent(undo, step), step_name(&undo->commit, step), &own),
		       step->path) &&
	       own.mode && !own.whiteout;
}

/*
 * What the step wrote. Gives false after a whole commit, which takes no hashes: its session stands
 * still, and has the file itself.
 */
static bool find_written(const struct undo *undo, const struct step *step, struct base *written)
{
	*written = (struct base){.path = step->path, .entry = step->new};
	if (step->flags & STEP_MERGED) {
		written->has_hash = true;
		memcpy(written->hash, step->hash, HASH_SIZE);
		return true;
	}
	if (!undo->commit.is_partial)
		return false;

	const struct baseline_row *row = baseline_find_row(&undo->written, step->path);

	if (row && row->origin == ORIGIN_COMMIT)
		*written = row->base;
	else
		written->is_unknown = true;
	return true;
}

/* The index of a repository that the session made, which any "git status" may rewrite. */
static bool is_refreshed_index(const struct transaction *commit, const struct step *step)
{
	if (!step_is_index(step))
		return false;

	AUTO(mem) char *git_dir = path_parent(step->path);
	AUTO(mem) char *upper = session_layer_path(commit->session, (size_t)step->layer, "upper");
	AUTO(mem) char *ours = path_join(upper, step_relative(commit, step));
	AUTO(fd) int regular = fs_open_file(AT_FDCWD, ours);

	return could_read(regular, ours) && git_index_equal(git_dir, step->path, ours);
}

static bool has_attrs(struct version version, const struct bytes *expected)
{
	AUTO(bytes) struct bytes attrs = {0};

	return could_read(version_read_attrs(version, &attrs), version.path) &&
	       bytes_equal(&attrs, expected);
}

/* Gives false, and notes a fault, if it cannot be looked at. */
static bool find_own(struct undo *undo, const struct step *step, struct version *own)
{
	return could_read_own(
		version_find(own, open_upper_parent(undo, step), step_name(&undo->commit, step)),
		step->path);
}

/* By content, not by time. Of a step that only set the mode, nothing else counts. */
static bool is_as_written(struct undo *undo, const struct step *step, struct version host)
{
	struct base written;
	struct version own;

	if (!entry_same_type(&host.entry, &step->new))
		return false;
	if (step->flags & STEP_IN_PLACE)
		return step->new.mode == host.entry.mode &&has_attrs(host, &step->attrs[1]);
	if (!host.entry.mode || S_ISDIR(host.entry.mode))
		return true;
	/* The session has no version to compare it with. */
	if (step->flags & STEP_TRAVELS)
		return entry_is_untouched(&step->new, &host.entry);
	/* The session's copy may be of the user's version, and equal files may be the user's own.
	 */
	if ((step->flags & STEP_WAS_MOVED) &&
	    (!entry_same_version(&step->new, &host.entry) || step->new.btime != host.entry.btime))
		return false;
	/* Git rewrites an index all the time. undo_add_git compares its entries. */
	if ((step->flags & STEP_INDEX) || is_refreshed_index(&undo->commit, step))
		return true;
	if (!find_written(undo, step, &written))
		return find_own(undo, step, &own) && compare_versions(own, host) == 0;
	if (step->flags & STEP_MERGED)
		return base_has_same_content(&written, host);
	return base_still_holds(&written, host);
}

/* The user has put the old version back, by hand or with git. */
static bool is_as_before(const struct undo *undo, const struct change *change, struct version host)
{
	struct base old = {.entry = change->upper};

	if (host.entry.mode != old.entry.mode || host.entry.size != old.entry.size)
		return false;
	base_add_hash(&old, undo->slots, change->stored_as);
	return base_has_same_content(&old, host);
}

static enum conflict conflict_since(struct undo *undo, const struct step *step,
				    const struct change *change, struct version host)
{
	if (host.dir < 0 && change->upper.mode)
		return CONFLICT_DIRECTORY;
	if (is_as_written(undo, step, host))
		return CONFLICT_NONE;
	if (!host.entry.mode)
		return CONFLICT_DELETED;
	if (step->flags & STEP_IN_PLACE)
		return entry_same_type(&host.entry, &step->new) ? CONFLICT_EDITED
								: CONFLICT_HOLDS_KEPT;
	if (S_ISDIR(host.entry.mode))
		return CONFLICT_HOLDS_KEPT;
	if (is_as_before(undo, change, host))
		return CONFLICT_NONE;
	return step->new.mode ? CONFLICT_EDITED : CONFLICT_CREATED;
}

static int find_old_version(const struct undo *undo, const struct step *step, struct change *change,
			    struct error *err)
{
	if (step->flags & STEP_IN_PLACE) {
		change->upper = change->host;
		change->upper.mode = step->old.mode;
		return 0;
	}
	if (step->flags & STEP_TRAVELS)
		return 0;
	if (fs_stat(undo->slots, change->stored_as, &change->upper) < 0)
		return error_errno(err, "cannot find the old %s", step->path);
	if (!entry_same_type(&change->upper, &step->old))
		return error_set(err, "the old %s is missing from session %s", step->path,
				 undo->commit.session->name);
	return 0;
}

static enum change_kind kind_of(const struct change *change)
{
	if (!change->upper.mode)
		return CHANGE_DELETED;
	if (!change->host.mode)
		return CHANGE_ADDED;
	return entry_same_type(&change->host, &change->upper) ? CHANGE_MODIFIED : CHANGE_TYPE;
}

static int add_change(struct undo *undo, const struct step *step, struct error *err)
{
	int dir = step_open_parent(&undo->commit, step, &undo->host);
	char slot[SLOT_NAME_SIZE];
	struct version host;

	if (stored_open_layer(&undo->changes, step->layer, err) < 0)
		return -1;
	if (version_find(&host, dir, step_name(&undo->commit, step)) < 0)
		return error_errno(err, "cannot look at %s", step->path);

	bool is_in_place = step->flags & STEP_IN_PLACE;
	bool has_no_mode_to_set = is_in_place && !host.entry.mode;
	bool is_directory_again =
		!is_in_place && S_ISDIR(step->old.mode) && S_ISDIR(host.entry.mode);
	bool is_rewritten_note = (step->flags & STEP_NOTE) && !is_as_written(undo, step, host);

	if (has_no_mode_to_set || is_directory_again || is_rewritten_note)
		return 0;

	struct change *change = stored_add(&undo->changes, step->path, step->layer);

	change->stored_as = text_copy(slot_name(&undo->commit, step, slot));
	change->host = host.entry;
	if (find_old_version(undo, step, change, err) < 0)
		return -1;
	change->kind = is_in_place ? CHANGE_MODE : kind_of(change);
	change->conflict = conflict_since(undo, step, change, host);
	if (strstr(step->path, "/.git/") || (step->flags & (STEP_INDEX | STEP_NOTE)))
		change->git = GIT_FILE;
	return 0;
}

/* Whether a directory has anything in it, at any depth, that the commit did not put there. */
static bool holds_later_files(const struct changes *changes, const struct change *directory)
{
	struct version version = changes_version(changes, directory, SIDE_HOST);
	AUTO(tree_walk)
	struct tree_walk walk = tree_walk_below(version.dir, version.path, directory->path);

	while (tree_walk_next(&walk)) {
		if (!changes_find(changes, walk.path))
			return true;
		if (walk.type == DT_DIR)
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), directory->path);
	return false;
}

/* A new directory simply stays for what the user has put in it, unless it has to go whole. */
static void judge_directories(struct changes *changes)
{
	ARRAY_EACH(change, changes) {
		bool makes_room = change->kind == CHANGE_TYPE;
		bool is_repository =
			change->kind == CHANGE_DELETED && text_ends_with(change->path, "/.git");

		bool must_go_whole = S_ISDIR(change->host.mode) && (makes_room || is_repository);

		if (must_go_whole && !change->conflict && holds_later_files(changes, change))
			change->conflict = CONFLICT_HOLDS_KEPT;
	}
}

/*
 * The commit added the file, and the user has deleted it since. That is no conflict. The change
 * remains, so that the session gets its own file back.
 */
static void forgive_deleted_additions(struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (change->conflict == CONFLICT_DELETED && !change->upper.mode)
			change->conflict = CONFLICT_NONE;
}

/* Adds the directories on the way to path that are gone. Gives false if a file is in the way. */
static bool add_parents(struct changes *changes, struct changes *parents, const char *path,
			int layer)
{
	const char *root = changes->session->layout.layers.items[layer].root;
	AUTO(mem) char *parent = path_parent(path);
	const struct change *known = changes_find(changes, parent);
	struct entry host;

	if (known)
		return S_ISDIR(known->upper.mode) && known->conflict != CONFLICT_HOLDS_KEPT;
	if (!path_below(parent, root) || changes_find(parents, parent))
		return path_below(parent, root) != NULL;
	if (!could_read(fs_stat(changes_root(changes, layer, SIDE_HOST), path_below(parent, root),
				&host),
			parent))
		return false;
	if (host.mode)
		return S_ISDIR(host.mode);
	if (!add_parents(changes, parents, parent, layer))
		return false;
	/* The changes come in tree order, and so do these. */
	stored_add(parents, parent, layer)->upper.mode = S_IFDIR | 0755;
	return true;
}

static bool was_deleted_since(const struct change *change)
{
	return change->conflict == CONFLICT_DELETED || change->conflict == CONFLICT_DIRECTORY;
}

static void add_missing_directories(struct changes *changes)
{
	AUTO(changes) struct changes parents = {0};

	ARRAY_EACH(change, changes)
		if (was_deleted_since(change) &&
		    !add_parents(changes, &parents, change->path, change->layer))
			change->conflict = CONFLICT_HOLDS_KEPT;
	ARRAY_EACH(parent, &parents)
		*ARRAY_PUSH(changes) = *parent;
	if (parents.count > 0)
		stored_sort(changes);
	parents.count = 0;
}

/* A path whose directory the commit itself removed is missing as the commit left it. */
static void forgive_removed_directories(struct undo *undo)
{
	ARRAY_EACH(change, &undo->changes) {
		if (change->conflict != CONFLICT_DIRECTORY)
			continue;

		AUTO(mem) char *path = path_parent(change->path);
		const struct change *parent = changes_find(&undo->changes, path);
		const struct step *step = parent ? undo_step_of(undo, parent) : NULL;

		if (step && !S_ISDIR(step->new.mode))
			change->conflict = CONFLICT_NONE;
	}
}

static bool read_written_text(struct undo *undo, const struct step *step, struct bytes *text)
{
	struct base written;
	struct version own;
	bool was_recorded = find_written(undo, step, &written);

	if (was_recorded && stored_find_text(&undo->changes, &written, text))
		return true;
	if (!find_own(undo, step, &own) || !S_ISREG(own.entry.mode))
		return false;
	if (was_recorded && !base_has_same_content(&written, own))
		return false;
	return could_read(version_read(own, TEXT_LIMIT, text), step->path);
}

static void settle_edit(struct undo *undo, struct change *change)
{
	const struct step *step = undo_step_of(undo, change);
	bool is_ignored = change->ignored_from || (step->flags & STEP_IGNORED);
	bool are_files = S_ISREG(change->host.mode) && S_ISREG(change->upper.mode) &&
			 S_ISREG(step->new.mode);
	bool has_other_names = change->upper.links > 1 || change->host.links > 1;
	AUTO(bytes) struct bytes written = {0};

	/* Output that the commit brought, and that a program has written to since, just stays. */
	if (is_ignored && !change->upper.mode) {
		change->conflict = CONFLICT_NONE;
		change->hold = HOLD_CACHE;
		return;
	}
	if (!are_files || has_other_names || change->git != GIT_NONE ||
	    (step->flags & STEP_IN_PLACE))
		return;
	if (read_written_text(undo, step, &written))
		stored_merge(&undo->changes, change, step->new.mode, &written);
}

int undo_find_changes(struct undo *undo, struct error *err)
{
	struct changes *changes = &undo->changes;

	if (undo_find_moved(undo, err) < 0 ||
	    stored_begin(changes, undo->commit.session, undo->slots, err) < 0)
		return -1;
	ARRAY_EACH(step, &undo->commit.steps) {
		bool is_reversible = !(step->flags & (STEP_FOREVER | STEP_LOCK | STEP_UNDONE));

		if (is_reversible && add_change(undo, step, err) < 0)
			return -1;
	}
	stored_sort(changes);
	judge_directories(changes);
	undo_judge_units(undo);
	if (undo_add_git(undo, err) < 0)
		return -1;
	forgive_deleted_additions(changes);
	add_missing_directories(changes);
	forgive_removed_directories(undo);
	if (stored_settle_ignored(changes, err) < 0)
		return -1;
	ARRAY_EACH(change, changes) {
		/* To bring back a file that was deleted loses nothing. */
		if (was_deleted_since(change))
			change->conflict = CONFLICT_NONE;
		if (change->conflict == CONFLICT_EDITED)
			settle_edit(undo, change);
	}
	undo_hold_incomplete(undo);
	return failure_check(err);
}
