/* From a selection and the user's answers to what is written. */
#include <string.h>

#include "base/path.h"
#include "changes/discard.h"
#include "changes/file_units.h"
#include "changes/unit.h"
#include "commit/refusal.h"
#include "git/state.h"

/* The change that makes the directory in which change lies, if the host has none there. */
static const struct change *needed_parent(const struct changes *changes,
					  const struct change *change)
{
	AUTO(mem) char *path = path_parent(change->path);
	const struct change *parent = change->upper.mode ? changes_find(changes, path) : NULL;

	return parent && parent != change && !S_ISDIR(parent->host.mode) ? parent : NULL;
}

/* The change that takes away the host's directory in which change lies. */
static const struct change *removed_parent(const struct changes *changes,
					   const struct change *change)
{
	AUTO(mem) char *path = path_parent(change->path);
	const struct change *parent = change->host.mode ? changes_find(changes, path) : NULL;

	return parent && parent != change && !S_ISDIR(parent->upper.mode) ? parent : NULL;
}

static bool is_skipped(const struct change *change, const struct commit_request *request)
{
	return change->sensitive && request->skip_sensitive;
}

static void choose(uint8_t *fates, const struct changes *changes,
		   const struct commit_request *request)
{
	for (size_t i = changes->count; i-- > 0;) {
		const struct change *change = &changes->items[i];

		if (change->selected && !is_skipped(change, request))
			fates[i] = FATE_WRITE;

		const struct change *parent = fates[i] ? needed_parent(changes, change) : NULL;

		if (parent && !is_skipped(parent, request))
			fates[parent - changes->items] = FATE_WRITE;
	}
}

/* A unit of which one part is skipped stays in the session whole, with what else names objects. */
static void keep_units_whole(uint8_t *fates, const struct changes *changes)
{
	for (int unit = 0; unit < (int)changes->session->repositories.count; unit++) {
		bool is_left = false;

		for (size_t i = 0; i < changes->count; i++)
			is_left |= changes->items[i].repository == unit && fates[i] == FATE_LEAVE;
		for (size_t i = 0; is_left && i < changes->count; i++)
			if (changes_go_with_unit(changes, &changes->items[i], unit))
				fates[i] = FATE_LEAVE;
	}
}

/* Git would take the worktree for lost, keep its branch busy, and prune its HEAD and index. */
static void leave_with_worktrees(uint8_t *fates, const struct changes *changes)
{
	ARRAY_EACH(change, changes) {
		const struct change *link = change->kind == CHANGE_ADDED
						    ? changes_find_worktree(changes, change)
						    : NULL;

		if (link && fates[link - changes->items] == FATE_LEAVE)
			fates[change - changes->items] = FATE_LEAVE;
	}
}

/* What is held, and a unit of files of which any part is not written, stays in the session whole.
 */
static void leave_file_units(uint8_t *fates, const struct changes *changes)
{
	ARRAY_EACH(first, changes) {
		bool is_left = false;

		if (!file_unit_starts_at(changes, first))
			continue;
		for (const struct change *part = first; part; part = file_unit_next(changes, part))
			is_left |= fates[part - changes->items] != FATE_WRITE ||
				   (part->hold && !part->conflict);
		for (const struct change *part = first; is_left && part;
		     part = file_unit_next(changes, part))
			fates[part - changes->items] = FATE_LEAVE;
	}
}

/* Where both moved a branch, the host keeps it whatever the choice: else its commits would go. */
bool commit_session_can_win(const struct changes *changes, const struct change *change)
{
	if (change->conflict >= CONFLICT_PROTECTED || change->conflict == CONFLICT_REF_MOVED)
		return false;
	if (change->hold)
		return change->can_replace_unit;
	if (change->conflict == CONFLICT_CHECKOUT ||
	    (change->git == GIT_FILE && changes_is_git_state(change)))
		return change->repository >= 0 &&
		       unit_host_only_staged(changes, change->repository);
	return true;
}

static void settle_conflicts(uint8_t *fates, const struct changes *changes, enum resolution choice)
{
	for (size_t i = 0; i < changes->count; i++)
		if (fates[i] == FATE_WRITE && changes->items[i].conflict &&
		    (choice == RESOLVE_HOST ||
		     !commit_session_can_win(changes, &changes->items[i])))
			fates[i] = FATE_YIELD;
}

/* A popped stash lives on in the files, so it may only go if they all arrive. */
static void keep_stashes(uint8_t *fates, const struct changes *changes)
{
	bool any_stays = false;

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		bool is_in_work_tree =
			change->git == GIT_NONE && changes_in_workspace(changes, change);

		any_stays |= fates[i] == FATE_YIELD || (fates[i] == FATE_LEAVE && is_in_work_tree);
	}
	for (size_t i = 0; any_stays && i < changes->count; i++) {
		const struct ref_move *move = changes->items[i].move;

		if (fates[i] == FATE_WRITE && move &&
		    !move->new &&text_equal(move->name, STASH_REF))
			fates[i] = FATE_YIELD;
	}
}

/* A directory goes only with all that is in it, and nothing comes without its directory. */
static void keep_trees_whole(uint8_t *fates, const struct changes *changes)
{
	for (size_t i = changes->count; i-- > 0;) {
		const struct change *parent =
			fates[i] != FATE_WRITE ? removed_parent(changes, &changes->items[i]) : NULL;

		if (parent && fates[parent - changes->items] != FATE_LEAVE)
			fates[parent - changes->items] = fates[i];
	}
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *parent =
			fates[i] == FATE_WRITE ? needed_parent(changes, &changes->items[i]) : NULL;

		if (parent)
			fates[i] = fates[parent - changes->items];
	}
}

/* A new directory that would hold nothing but what is skipped is left with it. */
static void leave_emptied(uint8_t *fates, const struct changes *changes)
{
	for (size_t i = changes->count; i-- > 0;) {
		const struct change *dir = &changes->items[i];
		size_t end = i + 1;

		if (fates[i] != FATE_WRITE || dir->kind != CHANGE_ADDED ||
		    !S_ISDIR(dir->upper.mode))
			continue;
		while (end < changes->count && fates[end] == FATE_LEAVE &&
		       path_below(changes->items[end].path, dir->path))
			end++;
		if (end > i + 1 &&
		    (end == changes->count || !path_below(changes->items[end].path, dir->path)))
			fates[i] = FATE_LEAVE;
	}
}

static int check_roots(const uint8_t *fates, const struct changes *changes, struct error *err)
{
	for (size_t i = 0; i < changes->count; i++) {
		int layer = changes->items[i].layer;

		if (fates[i] == FATE_WRITE && changes_root(changes, layer, SIDE_HOST) < 0) {
			(void)error_refuse(err,
					   "nothing was committed: %s is no longer a directory",
					   changes->session->layout.layers.items[layer].root);
			return error_hint(err, "put it back, and commit again");
		}
	}
	return 0;
}

static void count_fates(struct commit_plan *plan, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		plan->counts[plan->fates[i]]++;
		plan->leaves_git |=
			plan->fates[i] == FATE_LEAVE && changes->items[i].repository >= 0;
	}
}

int commit_plan(struct commit_plan *plan, const struct changes *changes,
		const struct commit_request *request, struct error *err)
{
	uint8_t *fates = mem_zeroed(changes->count, 1);

	*plan = (struct commit_plan){.fates = fates,
				     .skips_sensitive = request->skip_sensitive,
				     .marks = request->on_conflict == RESOLVE_MARKERS};
	if (changes_check_units(changes, err) < 0)
		return -1;
	choose(fates, changes, request);
	keep_units_whole(fates, changes);
	leave_file_units(fates, changes);
	leave_with_worktrees(fates, changes);
	if (refusal_for_conflicts(fates, changes, request, err) < 0)
		return -1;
	settle_conflicts(fates, changes, request->on_conflict);
	leave_file_units(fates, changes);
	keep_trees_whole(fates, changes);
	leave_file_units(fates, changes); /* a directory that stays may have held a part back */
	keep_stashes(fates, changes);
	leave_emptied(fates, changes);
	if (refusal_for_sensitive(fates, changes, request, err) < 0)
		return -1;
	count_fates(plan, changes);
	plan->is_partial = plan->counts[FATE_LEAVE] > 0 || request->override_count > 0;
	return check_roots(fates, changes, err);
}

void commit_plan_cleanup(struct commit_plan *plan)
{
	free(plan->fates);
	*plan = (struct commit_plan){0};
}
