/* ephemeral commit */
#include <string.h>

#include "base/advice.h"
#include "base/escape.h"
#include "base/signals.h"
#include "changes/selection.h"
#include "changes/units/file_units.h"
#include "cli/cli.h"
#include "cli/ui/left_behind.h"
#include "cli/ui/progress.h"
#include "cli/ui/scan.h"
#include "review/json/json.h"
#include "review/words.h"

struct commit_request cli_commit_request(const struct settings *settings)
{
	static const enum resolution resolutions[] = {
		[CONFLICT_REFUSE] = RESOLVE_REFUSE,
		[CONFLICT_TAKE_HOST] = RESOLVE_HOST,
		[CONFLICT_TAKE_SESSION] = RESOLVE_SESSION,
		[CONFLICT_WRITE_MARKERS] = RESOLVE_MARKERS,
	};

	return (struct commit_request){
		.on_conflict = resolutions[settings->on_conflict],
		.allow_sensitive = settings->on_sensitive == SENSITIVE_ALLOW,
		.skip_sensitive = settings->on_sensitive == SENSITIVE_SKIP,
		.options = "",
		.paths = "",
	};
}

static const char *action_of(const struct change *change, enum fate fate, bool marks)
{
	static const char *const actions[] = {
		[CHANGE_ADDED] = "add",	 [CHANGE_MODIFIED] = "modify", [CHANGE_DELETED] = "delete",
		[CHANGE_MODE] = "chmod", [CHANGE_TYPE] = "replace",
	};

	if (fate == FATE_WRITE && change->merge && (change->merged || marks))
		return change->merged ? "merge" : "mark";
	if (fate == FATE_WRITE)
		return change->conflict ? "overwrite" : actions[change->kind];
	if (fate == FATE_YIELD)
		return change->move && change->move->saved_aside ? "set aside" : "keep host";
	return change->selected ? "skip" : NULL;
}

static void print_plan(const struct changes *changes, const struct commit_plan *plan)
{
	for (size_t i = 0; i < changes->count; i++) {
		const char *action = action_of(&changes->items[i], plan->fates[i], plan->marks);
		AUTO(mem) char *name = escape_text(changes_name(changes, &changes->items[i]));

		if (action)
			printf("%-10s%s\n", action, name);
	}
	say("a dry run: nothing was written");
}

/* Hooks hear of just what is written. */
static int describe_for_hooks(struct invocation *call, const struct commit_plan *plan,
			      enum session_state state, struct bytes *status, struct error *err)
{
	enum session_state actual = call->session.state;
	struct changes *changes = &call->changes;
	AUTO(mem) bool *selected = selection_as_flags(changes);

	for (size_t i = 0; i < changes->count; i++)
		changes->items[i].selected = plan->fates[i] == FATE_WRITE;
	call->session.state = state;

	int result = json_describe(changes, false, status, err);

	call->session.state = actual;
	for (size_t i = 0; i < changes->count; i++)
		changes->items[i].selected = selected[i];
	return result;
}

static void say_outcome(const struct invocation *call, const struct commit_plan *plan)
{
	const struct changes *changes = &call->changes;
	const char *name = call->session.name;
	AUTO(bytes) struct bytes count = {0};
	size_t overruled = 0, cached = 0;

	ARRAY_EACH(change, changes) {
		if (plan->fates[change - changes->items] != FATE_YIELD)
			continue;
		cached += change->hold == HOLD_CACHE;
		overruled += change->conflict && change->repository < 0;
	}
	words_count(&count, plan->counts[FATE_WRITE], "change");
	AUTO(mem) char *undo = advice_command("undo", name, NULL);

	say("committed %s; take that back with: %s", bytes_text(&count), undo);
	left_say_renames(changes, plan);
	if (overruled > 0)
		say_more("the host keeps its own version of %zu in conflict", overruled);
	if (cached > 0)
		say_more("the host keeps its own caches, such as byte code, where both sides wrote "
			 "them");
	for (size_t i = 0; plan->marks && i < changes->count; i++)
		if (plan->fates[i] == FATE_WRITE && changes->items[i].conflict)
			say_more("%s has conflict markers",
				 changes_name(changes, &changes->items[i]));
	if (plan->leaves_git)
		say_more("the host's git history was left alone; the session's commits stay in it");
	if (call->session.state == SESSION_KEPT)
		say_more("the rest stays in session %s", name);
}

/* A commit survives being killed, but a key press should not leave it to the next command. */
static int apply(struct invocation *call, const struct commit_plan *plan,
		 struct commit_request request, struct error *err)
{
	AUTO(strings) struct strings notices = {0};
	AUTO(held_signals) struct held_signals held = signals_hold();
	request.progress = call->settings.quiet ? NULL : progress_show;

	int result = commit_apply(&call->session, &call->changes, plan, &request, &notices, err);

	progress_end();
	if (result == 0 && !call->settings.quiet)
		say_outcome(call, plan);
	if (result == 0)
		left_say(&call->changes, plan);
	notice_all(&notices);
	return result;
}

int cli_commit(struct invocation *call, const struct commit_request *request, struct error *err)
{
	const struct settings *settings = &call->settings;
	AUTO(commit_plan) struct commit_plan plan = {0};
	AUTO(bytes) struct bytes before = {0};
	AUTO(bytes) struct bytes after = {0};

	if (commit_plan(&plan, &call->changes, request, err) < 0)
		return -1;
	if (settings->dry_run) {
		print_plan(&call->changes, &plan);
		return 0;
	}
	if (plan.counts[FATE_LEAVE] > 0 && plan.counts[FATE_LEAVE] == call->changes.count) {
		say("nothing was left to commit; it all stays in session %s", call->session.name);
		left_say_renames(&call->changes, &plan);
		left_say(&call->changes, &plan);
		return 0;
	}

	enum session_state next = plan.is_partial ? SESSION_KEPT : SESSION_COMMITTED;

	if ((hooks_exist(settings, HOOK_PRE_COMMIT) &&
	     (describe_for_hooks(call, &plan, SESSION_KEPT, &before, err) < 0 ||
	      hooks_run(&call->settings, &call->session, HOOK_PRE_COMMIT, &before, err) < 0)) ||
	    (hooks_exist(settings, HOOK_POST_COMMIT) &&
	     describe_for_hooks(call, &plan, next, &after, err) < 0) ||
	    apply(call, &plan, *request, err) < 0)
		return -1;
	session_unlock(&call->session);
	cli_expire(call);
	return after.size > 0
		       ? hooks_run(&call->settings, &call->session, HOOK_POST_COMMIT, &after, err)
		       : 0;
}

void cli_quote_paths(const struct settings *settings, struct bytes *quoted)
{
	if (settings->rest.count > 0)
		advice_add_word(quoted, "--");
	ARRAY_EACH(path, &settings->rest)
		advice_add_word(quoted, *path);
}

static void quote_request(const struct settings *settings, struct bytes *options,
			  struct bytes *paths)
{
	if (settings->dry_run)
		advice_add_word(options, "--dry-run");
	if (settings->expect) {
		advice_add_word(options, "--expect");
		advice_add_word(options, settings->expect);
	}
	cli_quote_paths(settings, paths);
}

int verb_commit(struct invocation *call, struct error *err)
{
	struct commit_request request = cli_commit_request(&call->settings);
	const char *expected = call->settings.expect;
	AUTO(bytes) struct bytes options = {0};
	AUTO(bytes) struct bytes paths = {0};

	if (pick_session(call, FOR_WRITING, err) < 0 || scan_changes(call, err) < 0 ||
	    selection_check_whole(&call->changes, err) < 0)
		return -1;
	if (expected && strcasecmp(expected, call->changes.digest) != 0) {
		(void)error_refuse(
			err,
			"nothing was committed: the changes no longer have the expected digest");
		return error_advise(err, "look again:", "status", call->session.name, NULL);
	}
	if (!call->settings.quiet)
		ARRAY_EACH(notice, &call->changes.notices)
			say("%s", *notice);
	quote_request(&call->settings, &options, &paths);
	request.options = bytes_text(&options);
	request.paths = bytes_text(&paths);
	return cli_commit(call, &request, err);
}
