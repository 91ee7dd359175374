#include "cli/ui/ignored_files.h"

#include "base/path.h"
#include "base/signals.h"
#include "changes/discard.h"
#include "cli/path_arguments.h"
#include "cli/pick_session.h"
#include "cli/ui/say.h"
#include "review/words.h"

enum on_ignored ignored_files_choice(const struct settings *settings)
{
	if (settings->drop_ignored)
		return IGNORED_DROP;
	return settings->no_ignored && !settings->with_ignored ? IGNORED_LEAVE : IGNORED_TAKE;
}

const char *ignored_files_flag(const struct settings *settings, enum on_ignored choice)
{
	if (choice == IGNORED_TAKE)
		return settings->no_ignored ? " --with-ignored" : "";
	return choice == IGNORED_DROP ? " --drop-ignored" : " --no-ignored";
}

void ignored_files_find(struct ignored_files *ignored, const struct settings *settings,
			const struct selection *selection, enum on_ignored choice)
{
	AUTO(strings) struct strings named = {0};

	*ignored = (struct ignored_files){.choice = choice};
	if (choice == IGNORED_TAKE) {
		ignored->part = selection_new(selection->changes, false);
		return;
	}
	if (settings->verb == VERB_COMMIT)
		path_arguments_find(settings, selection->changes, &named);
	ignored->part = ignored_part_of(selection, &named);
}

/* Nothing can be taken out of the layers of a running session. */
static bool are_dropped(const struct ignored_files *ignored)
{
	return ignored->choice == IGNORED_DROP && !ignored->part.changes->session->running;
}

void ignored_files_fit_plan(struct ignored_files *ignored, struct commit_plan *plan)
{
	const struct changes *changes = ignored->part.changes;
	size_t left = 0;

	for (size_t i = 0; i < changes->count; i++) {
		ignored->part.chosen[i] &= plan->fates[i] == FATE_LEAVE;
		left += ignored->part.chosen[i];
	}
	ignored_brief_make(&ignored->brief, &ignored->part);
	ignored->is_all_that_stays =
		left > 0 && left == plan->counts[FATE_LEAVE] && !plan->leaves_parts;
	if (ignored->is_all_that_stays && are_dropped(ignored))
		plan->is_partial = false;
}

const char *ignored_files_action(const struct ignored_files *ignored, const struct change *change)
{
	if (!selection_has(&ignored->part, change))
		return NULL;
	return are_dropped(ignored) ? "drop" : "leave";
}

/*
 * The changes are read anew, but not judged anew: the commit may have brought the session's own
 * .gitignore. A directory stays if it holds anything that does.
 */
static void select_again(struct selection *selection, const struct selection *earlier)
{
	const struct changes *changes = selection->changes;
	const struct change *next_staying = NULL;

	for (size_t i = changes->count; i-- > 0;) {
		const struct change *change = &changes->items[i];
		const struct change *before = changes_find(earlier->changes, change->path);
		bool holds_work = next_staying && path_below(next_staying->path, change->path);

		selection->chosen[i] = before && selection_has(earlier, before) && !holds_work;
		if (!selection->chosen[i])
			next_staying = change;
	}
}

static int drop_from_layers(const struct ignored_files *ignored, struct session *session,
			    struct error *err)
{
	AUTO(changes) struct changes changes = {0};

	if (session_check_not_lent(session, err) < 0 || changes_read(&changes, session, err) < 0)
		return -1;

	AUTO(selection) struct selection dropped = selection_new(&changes, false);
	AUTO(held_signals) struct held_signals held = signals_hold();

	select_again(&dropped, &ignored->part);
	return discard_selected(&dropped, false, err);
}

int ignored_files_finish(const struct ignored_files *ignored, const struct settings *settings,
			 struct session *session, struct error *err)
{
	AUTO(mem) char *places = ignored_brief_places(&ignored->brief);
	AUTO(bytes) struct bytes count = {0};

	if (ignored->brief.count == 0)
		return 0;
	words_count(&count, ignored->brief.count, "ignored change");
	if (are_dropped(ignored) && !ignored->is_all_that_stays &&
	    drop_from_layers(ignored, session, err) < 0)
		return error_prefix(err,
				    "the commit is made, but the ignored files were not dropped");
	if (ignored->choice == IGNORED_DROP && !are_dropped(ignored))
		say("session %s is running, so nothing was dropped from it", session->name);
	if (settings->quiet)
		return 0;
	if (are_dropped(ignored)) {
		say_more("dropped %s: %s", count.data, places);
		return 0;
	}
	say_more("left %s in session %s: %s", count.data, session->name, places);
	if (ignored->is_all_that_stays && !session->running)
		say_advice("nothing else is left; drop them:", "discard", session->name, NULL);
	return 0;
}

void ignored_files_cleanup(struct ignored_files *ignored)
{
	selection_cleanup(&ignored->part);
	ignored_brief_cleanup(&ignored->brief);
}
