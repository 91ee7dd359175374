#include "cli/ui/dry_run.h"

#include "base/escape.h"
#include "changes/git/refs.h"
#include "cli/ui/say.h"

static const char *const actions[] = {
	[CHANGE_ADDED] = "add",	 [CHANGE_MODIFIED] = "modify", [CHANGE_DELETED] = "delete",
	[CHANGE_MODE] = "chmod", [CHANGE_TYPE] = "replace",
};

static const char *action_of(const struct commit_plan *plan, const struct change *change)
{
	enum fate fate = commit_plan_fate(plan, change);

	if (fate == FATE_LEAVE)
		return selection_has(plan->selection, change) ? "skip" : NULL;
	if (fate == FATE_YIELD)
		return "keep host";
	if (change->is_on_host)
		return "as it is";
	if (change->merged)
		return "merge";
	if (change->merge && plan->marks)
		return "mark";
	return change->conflict ? "overwrite" : actions[change->kind];
}

static const char *action_of_ref(const struct commit_plan *plan,
				 const struct repository_change *repository,
				 const struct ref_change *ref)
{
	enum fate fate = commit_plan_ref_fate(plan, repository, ref);

	if (fate == FATE_WRITE)
		return ref->conflict ? "overwrite" : actions[ref_change_kind(ref)];
	if (fate == FATE_LEAVE)
		return "skip";
	return ref->saved_aside ? "set aside" : "keep host";
}

static void print_action(const struct changes *changes, const char *action, const char *path)
{
	AUTO(mem) char *name = escape_text(changes_name_of(changes, path));

	if (action)
		printf("%-10s%s\n", action, name);
}

void dry_run_print(const struct commit_plan *plan, const struct ignored_files *ignored)
{
	const struct changes *changes = plan->selection->changes;

	ARRAY_EACH(change, changes) {
		const char *action = ignored_files_action(ignored, change);

		print_action(changes, action ? action : action_of(plan, change), change->path);
	}
	ARRAY_EACH(repository, &changes->repositories) {
		bool is_written = plan->fates[changes_item_of(changes, repository)] == FATE_WRITE;

		if (!selection_has_repository(plan->selection, repository))
			continue;
		ARRAY_EACH(pack, &repository->packs)
			print_action(changes, is_written ? "add" : "skip", pack->path);
		ARRAY_EACH(ref, &repository->refs)
			print_action(changes, action_of_ref(plan, repository, ref), ref->path);
	}
	say("a dry run: nothing was written");
}

void dry_run_print_branch(const struct commit_plan *plan, const struct branch_plan *branch,
			  const struct ignored_files *ignored)
{
	const struct changes *changes = plan->selection->changes;

	ARRAY_EACH(change, changes) {
		const char *action = ignored_files_action(ignored, change);
		bool is_written = commit_plan_fate(plan, change) == FATE_WRITE;

		if (!action)
			action = is_written ? actions[change->kind] : "skip";
		if (change->git == GIT_NONE)
			print_action(changes, action, change->path);
	}
	ARRAY_EACH(path, &branch->with_earlier)
		print_action(changes, "earlier", *path);
	say("a dry run: nothing was written to branch %s", git_brief_name(branch->ref));
}
