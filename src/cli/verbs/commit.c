/* ephemeral commit */
#include <string.h>

#include "agents/claude_trust.h"
#include "base/advice.h"
#include "base/notice.h"
#include "base/signals.h"
#include "changes/unreviewed.h"
#include "cli/ui/dry_run.h"
#include "cli/ui/left_behind.h"
#include "cli/ui/outcome.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "commit/branch/branch.h"
#include "review/json/json.h"
#include "review/system_report.h"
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

/* Signing may ask for a passphrase, so Ctrl-C is not held back here. */
static int apply_to_branch(const struct settings *settings, struct session *session,
			   const struct branch_plan *branch, const struct commit_plan *plan,
			   const struct commit_request *request, struct error *err)
{
	AUTO(strings) struct strings notices = {0};
	int result = branch_apply(session, branch, plan, request, &notices, err);

	if (result == 0 && !settings->quiet)
		outcome_say_branch(session, branch);
	if (result == 0)
		outcome_say_skipped_commits(plan);
	notice_all(&notices);
	return result;
}

/* A commit survives being killed, but a key press should not leave it to the next command. */
static int apply(const struct settings *settings, struct session *session,
		 const struct commit_plan *plan, const struct ignored_files *ignored,
		 struct error *err)
{
	struct outcome_counts outcome =
		settings->quiet ? (struct outcome_counts){0} : outcome_count(plan);
	AUTO(strings) struct strings notices = {0};
	AUTO(held_signals) struct held_signals held = signals_hold();

	int result = commit_apply(session, plan, &notices, err);

	moment_show_host(session);
	if (result == 0 && !settings->quiet)
		outcome_say(session, plan, outcome, ignored);
	if (result == 0) {
		outcome_say_skipped_commits(plan);
		left_say(plan);
	}
	notice_all(&notices);
	return result;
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
			     : apply(settings, session, plan, ignored, err)) < 0)
		return -1;

	if (settings->on_sensitive == SENSITIVE_ALLOW && !request->branch && !plan->is_partial)
		claude_trust_grant(session);

	int finished = ignored_files_finish(ignored, settings, session, err);

	if (session->state == SESSION_COMMITTED)
		unreviewed_drop_temporary(session);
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
		dry_run_print_branch(&plan, &branch, &ignored);
	else if (settings->dry_run)
		dry_run_print(&plan, &ignored);
	if (settings->dry_run)
		return 0;

	bool takes_nothing = plan.counts[FATE_WRITE] + plan.counts[FATE_YIELD] == 0;

	if (session->running && !request->branch && changes_item_count(selection->changes) == 0) {
		say("nothing was committed: session %s has no changes so far", session->name);
		return 0;
	}
	if (request->branch || !takes_nothing || !plan.is_partial)
		return carry_out(settings, session, &plan, &branch, request, &ignored, err);
	outcome_say_nothing(session, &plan, &ignored);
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

/* The last chance to learn what to install, since a whole commit drops it. */
static void say_system_changes(const struct session *session)
{
	AUTO(strings) struct strings lines = {0};

	system_report_describe(session, &lines);
	notice_all(&lines);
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
	if (!settings->quiet)
		say_system_changes(&session);
	quote_request(settings, &options, &paths);
	request.is_by_path = settings->rest.count > 0;
	request.options = bytes_text(&options);
	request.paths = bytes_text(&paths);
	return cli_commit_with(settings, &session, &selection, &request,
			       ignored_files_choice(settings), err);
}
