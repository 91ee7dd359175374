/* From a selection and the user's answers to what is written. */
#include <string.h>

#include "base/path.h"
#include "changes/discard.h"
#include "changes/unit.h"
#include "commit/refs.h"
#include "git/state.h"

enum {
	NAMED_IN_REFUSAL = 8
};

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

/* Where both moved a branch, the host keeps it whatever the choice: else its commits would go. */
static bool session_can_win(const struct changes *changes, const struct change *change)
{
	if (change->conflict >= CONFLICT_PROTECTED || change->conflict == CONFLICT_REF_MOVED)
		return false;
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
		    (choice == RESOLVE_HOST || !session_can_win(changes, &changes->items[i])))
			fates[i] = FATE_YIELD;
}

/* A popped stash lives on in the files, so it may only go if they all arrive. */
static void keep_stashes(uint8_t *fates, const struct changes *changes)
{
	bool any_yields = false;

	for (size_t i = 0; i < changes->count; i++)
		any_yields |= fates[i] == FATE_YIELD;
	for (size_t i = 0; any_yields && i < changes->count; i++) {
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

static const char *conflict_of(const struct change *change)
{
	return change->conflict ? conflict_describe(change->conflict) : NULL;
}

bool commit_can_mark(const struct change *change)
{
	return change->merge && change->merge->has_markers && !change->taken_content;
}

static const char *unmarkable_conflict_of(const struct change *change)
{
	return commit_can_mark(change) ? NULL : conflict_of(change);
}

static const char *sensitivity_of(const struct change *change)
{
	return change->sensitive;
}

/* Refuses if any change that would be written has a reason, and names the first few. */
static int refuse_any(const uint8_t *fates, const struct changes *changes,
		      const char *(*reason_of)(const struct change *), const char *what,
		      struct error *err)
{
	size_t count = 0, named = 0;

	for (size_t i = 0; i < changes->count; i++)
		count += fates[i] == FATE_WRITE && reason_of(&changes->items[i]);
	if (count == 0)
		return 0;
	(void)error_refuse(err, "nothing was committed: %zu %s%s", count, what,
			   count == 1 ? "" : "s");
	for (size_t i = 0; i < changes->count && named < NAMED_IN_REFUSAL; i++) {
		const struct change *change = &changes->items[i];

		if (fates[i] != FATE_WRITE || !reason_of(change))
			continue;
		if (named++ > 0 && strlen(err->hint) > sizeof(err->hint) / 2)
			break;
		error_add_hint(err, "%.300s%s %s", changes_name(changes, change),
			       reason_of == sensitivity_of ? ":" : "", reason_of(change));
		count--;
	}
	if (count > 0)
		error_add_hint(err, "and %zu more: ephemeral status %s", count,
			       changes->session->name);
	return -1;
}

static void suggest_merge(const uint8_t *fates, const struct changes *changes, struct error *err)
{
	ARRAY_EACH(change, changes) {
		if (fates[change - changes->items] != FATE_WRITE ||
		    change->conflict != CONFLICT_REF_MOVED || !change->move ||
		    !change->move->saved_aside)
			continue;

		AUTO(mem)
		char *command = refs_history_command(changes->session, (size_t)change->repository);

		error_add_hint(err, "or take only its commits, for git to merge: %s", command);
		return;
	}
}

static int check_conflicts(const uint8_t *fates, const struct changes *changes,
			   enum resolution choice, struct error *err)
{
	const char *name = changes->session->name;
	bool can_mark = choice == RESOLVE_REFUSE;

	if (choice == RESOLVE_HOST || choice == RESOLVE_SESSION ||
	    refuse_any(fates, changes,
		       choice == RESOLVE_MARKERS ? unmarkable_conflict_of : conflict_of, "conflict",
		       err) == 0)
		return 0;
	for (size_t i = 0; i < changes->count; i++)
		can_mark &= fates[i] != FATE_WRITE || !unmarkable_conflict_of(&changes->items[i]);
	if (choice == RESOLVE_MARKERS)
		error_add_hint(err, "markers are only for text files whose base is known");
	error_add_hint(err, "see both:  ephemeral diff %s", name);
	error_add_hint(err, "choose:    ephemeral commit %s --on-conflict host|session%s", name,
		       can_mark ? "|markers" : "");
	suggest_merge(fates, changes, err);
	return -1;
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
	const char *name = changes->session->name;
	uint8_t *fates = mem_zeroed(changes->count, 1);

	*plan = (struct commit_plan){.fates = fates,
				     .marks = request->on_conflict == RESOLVE_MARKERS};
	if (changes_check_units(changes, err) < 0)
		return -1;
	choose(fates, changes, request);
	keep_units_whole(fates, changes);
	if (check_conflicts(fates, changes, request->on_conflict, err) < 0)
		return -1;
	settle_conflicts(fates, changes, request->on_conflict);
	keep_stashes(fates, changes);
	keep_trees_whole(fates, changes);
	leave_emptied(fates, changes);
	if (!request->allow_sensitive &&
	    refuse_any(fates, changes, sensitivity_of, "sensitive change", err) < 0) {
		error_add_hint(err, "look:    ephemeral diff %s", name);
		return error_hint(
			err, "choose:  ephemeral commit %s --allow-sensitive | --skip-sensitive",
			name);
	}
	count_fates(plan, changes);
	plan->is_partial = plan->counts[FATE_LEAVE] > 0 || request->override_count > 0;
	return check_roots(fates, changes, err);
}

void commit_plan_cleanup(struct commit_plan *plan)
{
	free(plan->fates);
	*plan = (struct commit_plan){0};
}
