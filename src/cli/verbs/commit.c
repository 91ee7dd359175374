/* ephemeral commit */
#include <string.h>

#include "agents/claude_trust.h"
#include "base/advice.h"
#include "base/escape.h"
#include "base/signals.h"
#include "changes/count.h"
#include "changes/git/refs.h"
#include "changes/units/file_units.h"
#include "cli/ui/left_behind.h"
#include "cli/ui/progress.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "commit/branch/branch.h"
#include "commit/refs.h"
#include "review/json/json.h"
#include "review/words.h"
#include "run/moment.h"

struct commit_request cli_commit_request(const struct settings *settings)
{
	static const enum resolution resolutions[] = {
		[CONFLICT_REFUSE] = RESOLVE_REFUSE,
		[CONFLICT_TAKE_HOST] = RESOLVE_HOST,
		[CONFLICT_TAKE_SESSION] = RESOLVE_SESSION,
		[CONFLICT_WRITE_MARKERS] = RESOLVE_MARKERS,
	};

	static const enum rejected_choice rejected[] = {
		[REJECTED_ASK] = REJECTED_REFUSE,
		[REJECTED_TAKE_FILES] = REJECTED_FILES,
		[REJECTED_TAKE_BOTH] = REJECTED_BOTH,
	};

	return (struct commit_request){
		.branch = settings->branch,
		.message = settings->message,
		.on_rejected = rejected[settings->on_rejected],
		.on_conflict = resolutions[settings->on_conflict],
		.allow_sensitive = settings->on_sensitive == SENSITIVE_ALLOW,
		.skip_sensitive = settings->on_sensitive == SENSITIVE_SKIP,
		.options = "",
		.paths = "",
	};
}

void cli_request_own_branch(struct commit_request *request, const struct session *session)
{
	request->branch = session->name;
	request->on_conflict = RESOLVE_REFUSE;
	request->paths = NULL;
}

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

static void print_plan(const struct commit_plan *plan, const struct ignored_files *ignored)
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

static void print_branch_plan(const struct commit_plan *plan, const struct branch_plan *branch,
			      const struct ignored_files *ignored)
{
	const struct changes *changes = branch->changes;

	ARRAY_EACH(change, changes) {
		const char *action = ignored_files_action(ignored, change);
		bool is_written = commit_plan_fate(plan, change) == FATE_WRITE;

		if (!action)
			action = is_written ? actions[change->kind] : "skip";
		if (change->git == GIT_NONE)
			print_action(changes, action, change->path);
	}
	say("a dry run: nothing was written to branch %s", git_brief_name(branch->ref));
}

/* Hooks hear of just what is written. */
static int describe_for_hooks(const struct commit_plan *plan, enum session_state state,
			      struct bytes *status, struct error *err)
{
	AUTO(selection) struct selection written = selection_copy(plan->selection);

	for (size_t i = 0; i < changes_item_count(written.changes); i++)
		written.chosen[i] = plan->fates[i] == FATE_WRITE;
	return json_describe(&written, state, false, status, err);
}

static int run_hooks_before(const struct settings *settings, const struct session *session,
			    const struct commit_plan *plan, struct error *err)
{
	AUTO(bytes) struct bytes status = {0};

	if (!hooks_exist(settings, HOOK_PRE_COMMIT))
		return 0;
	if (describe_for_hooks(plan, session->running ? SESSION_RUNNING : SESSION_KEPT, &status,
			       err) < 0)
		return -1;
	return hooks_run(settings, session, HOOK_PRE_COMMIT, &status, err);
}

/* Counted before the commit, after which no rename could be found. */
struct outcome {
	size_t written, overruled;
};

static struct outcome count_outcome(const struct commit_plan *plan)
{
	const struct changes *changes = plan->selection->changes;
	AUTO(selection) struct selection counted = selection_new(changes, true);
	AUTO(deltas) struct deltas deltas = {0};
	struct outcome outcome;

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

static void say_outcome(const struct session *session, const struct commit_plan *plan,
			struct outcome outcome)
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
	if (outcome.overruled > 0)
		say_more("the host keeps its own version of %zu in conflict", outcome.overruled);
	if (cached > 0)
		say_more("the host keeps its own caches, such as byte code, where both sides wrote "
			 "them");
	ARRAY_EACH(change, changes)
		if (plan->marks && change->conflict && commit_plan_fate(plan, change) == FATE_WRITE)
			say_more("%s has conflict markers", changes_name(changes, change));
	if (plan->leaves_git)
		say_more("the host's git history was left alone; the session's commits stay in it");
}

static void say_branch_outcome(const struct session *session, const struct branch_plan *branch)
{
	const char *name = git_brief_name(branch->ref);
	AUTO(mem) char *undo = advice_command("undo", session->name, NULL);
	AUTO(mem) char *tag = text_format("refs/tags/%s", name);
	AUTO(mem)
	char *merge = refs_merge_command(session, branch->index,
					 git_state_ref(&branch->host, tag) ? branch->ref : name);

	say("the work is on branch %s; take that back with: %s", name, undo);
	if (session->running)
		say_more("%s is still running, and session %s keeps all its changes",
			 session->program, session->name);
	else if (session->state == SESSION_KEPT)
		say_more("what the branch does not hold stays in session %s", session->name);
	if (!branch->host.is_borrowed)
		say_more("to bring it into your own: %s", merge);
}

static void say_skipped_commits(const struct commit_plan *plan)
{
	if (plan->skipped_in_git)
		say("the session's commits and index were not taken, since they hold the sensitive "
		    "%s",
		    changes_name_of(plan->selection->changes, plan->skipped_in_git));
}

/* Signing may ask for a passphrase, so Ctrl-C is not held back here. */
static int apply_to_branch(const struct settings *settings, struct session *session,
			   const struct branch_plan *branch, const struct commit_plan *plan,
			   const struct commit_request *request, struct error *err)
{
	AUTO(strings) struct strings notices = {0};
	int result = branch_apply(session, branch, plan, request, &notices, err);

	if (result == 0 && !settings->quiet)
		say_branch_outcome(session, branch);
	if (result == 0)
		say_skipped_commits(plan);
	notice_all(&notices);
	return result;
}

/* A commit survives being killed, but a key press should not leave it to the next command. */
static int apply(const struct settings *settings, struct session *session,
		 const struct commit_plan *plan, struct commit_request request,
		 const struct ignored_files *ignored, struct error *err)
{
	struct outcome outcome = settings->quiet ? (struct outcome){0} : count_outcome(plan);
	AUTO(strings) struct strings notices = {0};
	AUTO(held_signals) struct held_signals held = signals_hold();

	request.progress = settings->quiet ? NULL : progress_show;

	int result = commit_apply(session, plan, &request, &notices, err);

	progress_end();
	moment_show_host(session);
	if (result == 0 && !settings->quiet) {
		say_outcome(session, plan, outcome);
		bool has_rest =
			session->running ? plan->is_partial : session->state == SESSION_KEPT;

		if (has_rest && !ignored->is_all_that_stays)
			say_more("the rest stays in session %s", session->name);
		if (session->running)
			say_more("%s is still running; its next changes make the next review",
				 session->program);
	}
	if (result == 0) {
		say_skipped_commits(plan);
		left_say(plan);
	}
	notice_all(&notices);
	return result;
}

static void say_nothing_was_left(const struct session *session, const struct commit_plan *plan,
				 const struct ignored_files *ignored)
{
	if (ignored->is_all_that_stays)
		say("nothing was committed: git ignores all that is left");
	else
		say("nothing was left to commit; %s stays in session %s",
		    ignored->brief.count > 0 ? "the rest" : "it all", session->name);
	say_skipped_commits(plan);
	left_say_renames(plan);
	left_say(plan);
}

static int carry_out(const struct settings *settings, struct session *session,
		     const struct commit_plan *plan, const struct branch_plan *branch,
		     const struct commit_request *request, const struct ignored_files *ignored,
		     struct error *err)
{
	AUTO(bytes) struct bytes status = {0};

	if (run_hooks_before(settings, session, plan, err) < 0)
		return -1;

	/* The changes can only be described while the host does not have them. */
	enum session_state next = plan->is_partial ? SESSION_KEPT : SESSION_COMMITTED;

	if (session->running)
		next = SESSION_RUNNING;
	bool has_hooks_after = hooks_exist(settings, HOOK_POST_COMMIT);

	if (has_hooks_after && describe_for_hooks(plan, next, &status, err) < 0)
		return -1;
	if ((request->branch ? apply_to_branch(settings, session, branch, plan, request, err)
			     : apply(settings, session, plan, *request, ignored, err)) < 0)
		return -1;

	if (settings->on_sensitive == SENSITIVE_ALLOW && !request->branch && !plan->is_partial)
		claude_trust_grant(session);

	int finished = ignored_files_finish(ignored, settings, session, err);

	session_unlock(session);
	cli_expire(settings, session);
	if (has_hooks_after && hooks_run(settings, session, HOOK_POST_COMMIT, &status, err) < 0)
		return -1;
	return finished;
}

int cli_commit_with(const struct settings *settings, struct session *session,
		    const struct selection *selection, const struct commit_request *request,
		    enum on_ignored on_ignored, struct error *err)
{
	AUTO(selection) struct selection taken = selection_copy(selection);
	AUTO(ignored_files) struct ignored_files ignored = {0};
	AUTO(commit_plan) struct commit_plan plan = {0};
	AUTO(branch_plan) struct branch_plan branch = {0};

	ignored_files_find(&ignored, settings, selection, on_ignored);
	/* A branch takes none of them anyway. */
	if (!request->branch)
		ignored_part_remove(&taken, &ignored.part);
	if ((request->branch ? branch_plan(&branch, &plan, &taken, request, err)
			     : commit_plan(&plan, &taken, request, err)) < 0)
		return -1;
	ignored_files_fit_plan(&ignored, &plan);
	if (settings->dry_run && request->branch)
		print_branch_plan(&plan, &branch, &ignored);
	else if (settings->dry_run)
		print_plan(&plan, &ignored);
	if (settings->dry_run)
		return 0;

	bool takes_nothing = plan.counts[FATE_WRITE] + plan.counts[FATE_YIELD] == 0;

	if (session->running && !request->branch && changes_item_count(selection->changes) == 0) {
		say("nothing was committed: session %s has no changes so far", session->name);
		return 0;
	}
	if (request->branch || !takes_nothing || !plan.is_partial)
		return carry_out(settings, session, &plan, &branch, request, &ignored, err);
	say_nothing_was_left(session, &plan, &ignored);
	return ignored_files_finish(&ignored, settings, session, err);
}

int cli_commit(const struct settings *settings, struct session *session,
	       const struct selection *selection, const struct commit_request *request,
	       struct error *err)
{
	return cli_commit_with(settings, session, selection, request, IGNORED_TAKE, err);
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
	if (!settings->branch || settings->drop_ignored)
		bytes_add_text(options,
			       ignored_files_flag(settings, ignored_files_choice(settings)));
	if (settings->branch) {
		advice_add_word(options, "--branch");
		advice_add_word(options, settings->branch);
	}
	if (settings->message) {
		advice_add_word(options, "-m");
		advice_add_word(options, settings->message);
	}
	if (settings->expect) {
		advice_add_word(options, "--expect");
		advice_add_word(options, settings->expect);
	}
	cli_quote_paths(settings, paths);
}

int verb_commit(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};
	struct commit_request request = cli_commit_request(settings);
	const char *expected = settings->expect;
	AUTO(bytes) struct bytes options = {0};
	AUTO(bytes) struct bytes paths = {0};
	AUTO(selection) struct selection selection = {0};

	if (pick_session(&session, &store, settings, FOR_COMMITTING, err) < 0 ||
	    scan_changes(&changes, &session, err) < 0 ||
	    scan_select(&selection, &changes, settings, err) < 0 ||
	    selection_check_whole(&selection, err) < 0)
		return -1;
	if (expected && strcasecmp(expected, changes.digest) != 0) {
		(void)error_refuse(
			err,
			"nothing was committed: the changes no longer have the expected digest");
		return error_advise(err, "look again:", "status", session.name, NULL);
	}
	if (!settings->quiet && !settings->branch)
		ARRAY_EACH(notice, &changes.notices)
			say("%s", *notice);
	quote_request(settings, &options, &paths);
	request.options = bytes_text(&options);
	request.paths = bytes_text(&paths);
	return cli_commit_with(settings, &session, &selection, &request,
			       ignored_files_choice(settings), err);
}
