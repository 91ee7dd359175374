#include "cli/ui/outcome.h"

#include "base/advice.h"
#include "changes/count.h"
#include "changes/git/refs.h"
#include "cli/ui/left_behind.h"
#include "cli/ui/say.h"
#include "commit/refs.h"
#include "review/words.h"

enum {
	NAMED_AT_MOST = 10
};

struct outcome_counts outcome_count(const struct commit_plan *plan)
{
	const struct changes *changes = plan->selection->changes;
	AUTO(selection) struct selection counted = selection_new(changes, true);
	AUTO(deltas) struct deltas deltas = {0};
	struct outcome_counts outcome;

	deltas_build(&deltas, &counted);
	for (size_t i = 0; i < changes_item_count(changes); i++)
		counted.chosen[i] = plan->fates[i] == FATE_WRITE;
	outcome.written = count_among(&deltas, counted.chosen);
	for (size_t i = 0; i < changes_item_count(changes); i++)
		counted.chosen[i] = i < changes->count && plan->fates[i] == FATE_YIELD &&
				    changes->items[i].conflict && changes->items[i].repository < 0;
	outcome.overruled = count_among(&deltas, counted.chosen);
	return outcome;
}

void outcome_say(const struct session *session, const struct commit_plan *plan,
		 struct outcome_counts outcome, const struct ignored_files *ignored)
{
	const struct changes *changes = plan->selection->changes;
	AUTO(mem) char *undo = advice_command("undo", session->name, NULL);
	AUTO(bytes) struct bytes count = {0};
	size_t cached = 0;

	ARRAY_EACH(change, changes)
		cached +=
			commit_plan_fate(plan, change) == FATE_YIELD && change->hold == HOLD_CACHE;
	words_count(&count, outcome.written, "change");
	say("committed %s; take that back with: %s", bytes_text(&count), undo);
	left_say_renames(plan);
	if (outcome.overruled > 0) {
		AUTO(bytes) struct bytes conflicts = {0};

		words_count(&conflicts, outcome.overruled, "conflict");
		say_more("the host keeps its own version in %s", bytes_text(&conflicts));
	}
	if (cached > 0)
		say_more("the host keeps its own caches, such as byte code, where both sides wrote "
			 "them");
	ARRAY_EACH(change, changes)
		if (plan->marks && change->conflict && commit_plan_fate(plan, change) == FATE_WRITE)
			say_more("%s has conflict markers", changes_name(changes, change));
	if (plan->leaves_git)
		say_more("the host's git history was left alone; the session's commits stay in it");

	bool has_rest = session->running ? plan->is_partial : session->state == SESSION_KEPT;

	if (has_rest && !ignored->is_all_that_stays)
		say_more("the rest stays in session %s", session->name);
	if (session->running)
		say_more("%s is still running; its next changes make the next review",
			 session->program);
}

static void say_earlier(const struct changes *changes, const char *what,
			const struct strings *paths)
{
	AUTO(bytes) struct bytes count = {0};
	AUTO(bytes) struct bytes names = {0};

	if (paths->count == 0)
		return;
	words_count(&count, paths->count, "file");
	for (size_t i = 0; i < paths->count && i < NAMED_AT_MOST; i++) {
		words_comma(&names);
		bytes_add_text(&names, changes_name_of(changes, paths->items[i]));
	}
	say_more("%s %s that an earlier commit took: %s%s", what, count.data, names.data,
		 paths->count > NAMED_AT_MOST ? ", ..." : "");
}

void outcome_say_branch(const struct session *session, const struct branch_plan *branch)
{
	const char *name = git_brief_name(branch->ref);
	AUTO(mem) char *undo = advice_command("undo", session->name, NULL);
	AUTO(mem) char *tag = text_format("refs/tags/%s", name);
	AUTO(mem)
	char *merge = refs_merge_command(session, branch->index,
					 git_state_ref(&branch->host, tag) ? branch->ref : name);

	say("the work is on branch %s; take that back with: %s", name, undo);
	say_earlier(branch->changes, "it also holds", &branch->with_earlier);
	say_earlier(branch->changes, "it leaves out", &branch->without_earlier);
	if (session->running)
		say_more("%s is still running, and session %s keeps all its changes",
			 session->program, session->name);
	else if (session->state == SESSION_KEPT)
		say_more("what the branch does not hold stays in session %s", session->name);
	if (!branch->host.is_borrowed)
		say_more("to bring it into your own: %s", merge);
}

void outcome_say_skipped_commits(const struct commit_plan *plan)
{
	if (plan->skipped_in_git)
		say("the session's commits and index were not taken, since they hold the sensitive "
		    "%s",
		    changes_name_of(plan->selection->changes, plan->skipped_in_git));
}

void outcome_say_nothing(const struct session *session, const struct commit_plan *plan,
			 const struct ignored_files *ignored)
{
	if (ignored->is_all_that_stays)
		say("nothing was committed: git ignores all that is left");
	else
		say("nothing was left to commit; %s stays in session %s",
		    ignored->brief.count > 0 ? "the rest" : "it all", session->name);
	outcome_say_skipped_commits(plan);
	left_say_renames(plan);
	left_say(plan);
}
