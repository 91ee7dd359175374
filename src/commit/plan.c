/* From a selection and the user's answers to what is written. */
#include <string.h>

#include "base/advice.h"
#include "base/path.h"
#include "changes/dependencies.h"
#include "changes/git/refs.h"
#include "changes/selection.h"
#include "commit/refusal.h"
#include "git/state.h"

/* Where both moved a branch, the host keeps it whatever the choice: else its commits would go. */
bool commit_session_can_win(const struct concern *concern)
{
	const struct change *change = concern->change;

	if (concern->conflict >= CONFLICT_PROTECTED || concern->conflict == CONFLICT_REF_MOVED)
		return false;
	if (change && change->hold)
		return change->can_replace_unit;
	if (concern->conflict == CONFLICT_CHECKOUT)
		return concern->repository && concern->repository->host_only_staged;
	return !change || !changes_is_git_state(change);
}

static bool must_stay(const struct change *change)
{
	return change->hold && change->hold != HOLD_CACHE && !change->conflict;
}

static bool repository_must_stay(const struct repository_change *repository,
				 const struct commit_request *request)
{
	return repository->rejected.count > 0 && request->on_rejected == REJECTED_FILES;
}

static void skip_sensitive(struct commit_plan *plan, bool *taken)
{
	AUTO(concerns) struct concerns concerns = concerns_list(plan->selection->changes);

	ARRAY_EACH(concern, &concerns) {
		if (!concern->sensitive)
			continue;
		if (taken[concern->item] && concern_is_in_content(concern))
			plan->skipped_in_git = concern->path;
		taken[concern->item] = false;
	}
}

static bool takes_all_as_it_is(const struct selection *selection,
			       const struct commit_request *request)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(change, changes)
		if (change->conflict || change->hold)
			return false;
	ARRAY_EACH(repository, &changes->repositories) {
		if (repository->is_blocked || repository_must_stay(repository, request))
			return false;
		ARRAY_EACH(ref, &repository->refs)
			if (ref->conflict)
				return false;
	}
	return selection_is_everything(selection) && !request->skip_sensitive;
}

/* What is selected brings along what it needs, and then stays if any of that must stay. */
static void choose(struct commit_plan *plan, bool *taken, const struct dependencies *dependencies,
		   const struct commit_request *request)
{
	const struct changes *changes = plan->selection->changes;
	/*
	 * A renamed directory is taken with its other name. The old one is only removed if it ends
	 * up empty.
	 */
	dependencies_take_needed(dependencies, SHOWN_AS_RENAMED_DIRECTORY, taken);
	dependencies_take_needed(dependencies, NEEDS_PARENT | NEEDS_NEW_NAME | SHOWN_AS_RENAME,
				 taken);
	for (size_t i = 0; i < changes->count; i++)
		if (must_stay(&changes->items[i]))
			taken[i] = false;
	if (request->skip_sensitive)
		skip_sensitive(plan, taken);
	ARRAY_EACH(repository, &changes->repositories)
		if (repository_must_stay(repository, request))
			taken[changes_item_of(changes, repository)] = false;
	dependencies_leave_dependent(dependencies, NEEDS_ALL, taken);
}

static bool host_wins(const struct concern *concern, enum resolution choice)
{
	return concern->conflict && (choice == RESOLVE_HOST || !commit_session_can_win(concern));
}

static bool yields(const struct changes *changes, size_t item, enum resolution choice)
{
	if (item >= changes->count)
		return changes->repositories.items[item - changes->count].is_blocked;

	struct concern concern = concern_of_file(changes, &changes->items[item]);

	return concern.change->hold == HOLD_CACHE || host_wins(&concern, choice);
}

enum fate commit_plan_ref_fate(const struct commit_plan *plan,
			       const struct repository_change *repository,
			       const struct ref_change *ref)
{
	struct concern concern = concern_of_ref(plan->selection->changes, repository, ref);
	bool drops_stash = git_move_is_stash(&ref->move) && !ref->move.new;

	if (plan->fates[concern.item] != FATE_WRITE)
		return plan->fates[concern.item];
	return host_wins(&concern, plan->on_conflict) || (drops_stash && plan->keeps_stashes)
		       ? FATE_YIELD
		       : FATE_WRITE;
}

/*
 * What needs a change that yields to the host, yields too; but git settles its conflicts ref by
 * ref. A unit of files that is not written stays in the session, since it holds data.
 */
static void settle_conflicts(uint8_t *fates, bool *taken, const struct changes *changes,
			     const struct dependencies *dependencies, enum resolution choice)
{
	size_t count = changes_item_count(changes);
	AUTO(mem) bool *written = mem_zeroed(count, sizeof(bool));

	for (size_t i = 0; i < count; i++)
		written[i] = taken[i] && !yields(changes, i, choice);
	dependencies_leave_dependent(dependencies, NEEDS_ALL & ~NEEDS_GIT, written);
	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].unit_length && !written[i])
			taken[i] = false;
	dependencies_leave_dependent(dependencies, NEEDS_ALL, taken);
	for (size_t i = 0; i < count; i++) {
		if (!taken[i])
			fates[i] = FATE_LEAVE;
		else
			fates[i] = written[i] ? FATE_WRITE : FATE_YIELD;
	}
}

static int decide(struct commit_plan *plan, const struct commit_request *request, struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	AUTO(dependencies) struct dependencies dependencies = {0};
	AUTO(selection) struct selection taken = selection_copy(plan->selection);

	dependencies_find(&dependencies, changes);
	choose(plan, taken.chosen, &dependencies, request);
	for (size_t i = 0; i < changes_item_count(changes); i++)
		plan->fates[i] = taken.chosen[i] ? FATE_WRITE : FATE_LEAVE;
	if (refusal_for_conflicts(plan, request, err) < 0)
		return -1;
	settle_conflicts(plan->fates, taken.chosen, changes, &dependencies, request->on_conflict);
	return 0;
}

/* A popped stash lives on in the files, so it may only go if they all arrive. */
static bool must_keep_stashes(const uint8_t *fates, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		bool is_in_work_tree =
			change->git == GIT_NONE && changes_in_workspace(changes, change);
		bool stays = fates[i] == FATE_YIELD || (fates[i] == FATE_LEAVE && is_in_work_tree);

		if (stays && change->hold != HOLD_CACHE)
			return true;
	}
	return false;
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
		bool had_entries = end > i + 1;
		bool keeps_an_entry =
			end < changes->count && path_below(changes->items[end].path, dir->path);

		if (had_entries && !keeps_an_entry)
			fates[i] = FATE_LEAVE;
	}
}

/* Until the plan is decided, it asks of all that is selected. */
static int check_roots(const struct commit_plan *plan, bool is_decided,
		       const struct commit_request *request, struct error *err)
{
	const struct changes *changes = plan->selection->changes;

	for (size_t i = 0; i < changes->count; i++) {
		int layer = changes->items[i].layer;
		bool is_meant =
			is_decided ? plan->fates[i] == FATE_WRITE : plan->selection->chosen[i];

		if (is_meant && changes_root(changes, layer, SIDE_HOST) < 0) {
			(void)error_refuse(err, "nothing was %s: %s is no longer a directory",
					   request->is_undo ? "undone" : "committed",
					   changes->session->layout.layers.items[layer].root);
			if (request->is_undo || !changes->session->layout.git_dir)
				return error_hint(err, "put it back, and try again");
			return error_advise(err,
					    "put it back, or take the work as a branch:", "commit",
					    changes->session->name, "--branch rescued");
		}
	}
	return 0;
}

static void count_fates(struct commit_plan *plan, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		plan->counts[plan->fates[i]]++;
	ARRAY_EACH(repository, &changes->repositories) {
		enum fate fate = plan->fates[changes_item_of(changes, repository)];

		ARRAY_EACH(ref, &repository->refs)
			plan->counts[commit_plan_ref_fate(plan, repository, ref)]++;
		plan->counts[fate] += repository->packs.count;
		plan->leaves_git |= fate == FATE_LEAVE;
	}
}

int commit_plan(struct commit_plan *plan, const struct selection *selection,
		const struct commit_request *request, struct error *err)
{
	const struct changes *changes = selection->changes;
	uint8_t *fates = mem_zeroed(changes_item_count(changes), 1);

	*plan = (struct commit_plan){.selection = selection,
				     .fates = fates,
				     .skips_sensitive = request->skip_sensitive,
				     .on_conflict = request->on_conflict,
				     .marks = request->on_conflict == RESOLVE_MARKERS};
	if (request->on_conflict == RESOLVE_REFUSE && check_roots(plan, false, request, err) < 0)
		return -1;
	if (takes_all_as_it_is(selection, request))
		memset(fates, FATE_WRITE, changes_item_count(changes));
	else if (decide(plan, request, err) < 0)
		return -1;
	plan->keeps_stashes = !request->is_undo && must_keep_stashes(fates, changes);
	leave_emptied(fates, changes);
	if (refusal_for_rejected(plan, request, err) < 0 ||
	    refusal_for_sensitive(plan, request, err) < 0)
		return -1;
	count_fates(plan, changes);
	plan->leaves_parts = selection->contents != NULL;
	plan->is_partial = plan->counts[FATE_LEAVE] > 0 || plan->leaves_parts;
	return check_roots(plan, true, request, err);
}

static bool needs_step(const struct commit_plan *plan, size_t change)
{
	return plan->fates[change] == FATE_WRITE &&
	       !plan->selection->changes->items[change].is_on_host;
}

/* Deletions come first and from the bottom up; the rest from the top down. */
const struct change **commit_plan_order(const struct commit_plan *plan)
{
	const struct changes *changes = plan->selection->changes;
	const struct change **order = mem_zeroed(changes->count + 1, sizeof(struct change *));
	size_t count = 0;

	for (size_t i = changes->count; i-- > 0;)
		if (needs_step(plan, i) && !changes->items[i].upper.mode)
			order[count++] = &changes->items[i];
	for (size_t i = 0; i < changes->count; i++)
		if (needs_step(plan, i) && changes->items[i].upper.mode)
			order[count++] = &changes->items[i];
	return order;
}

void commit_plan_cleanup(struct commit_plan *plan)
{
	free(plan->fates);
	*plan = (struct commit_plan){0};
}
