/* The end of a run: the summary, then a commit, a discard, the prompt, or word of what to do. */
#include <unistd.h>

#include "base/advice.h"
#include "cli/ui/scan.h"
#include "cli/verbs/export.h"
#include "review/json/json.h"
#include "run/report.h"
#include "run/state_dir.h"
#include "run/warnings.h"

/* The changes can only be described while they exist, so this comes before the state does. */
static int report_prepare(struct report *report, struct invocation *call, enum session_state state,
			  struct error *err)
{
	enum session_state actual = call->session.state;

	if (report->fd < 0)
		return 0;
	bytes_truncate(&report->text, 0);
	call->session.state = state;

	int result = json_describe(&call->changes, true, &report->text, err);

	call->session.state = actual;
	return result;
}

static bool has_notable_change(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (changes_is_notable(change))
			return true;
	return false;
}

void finish_say_kept(const struct invocation *call)
{
	const char *name = call->session.name;

	if (call->settings.quiet)
		return;
	say("session %s is kept", name);
	say_advice("look:    ", "diff", name, NULL);
	say_advice("take it: ", "commit", name, NULL);
	say_advice("drop it: ", "discard", name, NULL);
}

/* Someone may have worked on the session since it was read. */
static int lock_unchanged(struct invocation *call, struct error *err)
{
	int64_t changed = call->session.changed;

	if (pick_lock(call, err) < 0)
		return -1;
	if (call->session.changed != changed)
		return error_refuse(err, "session %s was changed by another command, and is kept",
				    call->session.name);
	return 0;
}

/* A session that was committed from stays, so that this can be undone. */
static int remove_empty(struct invocation *call, struct error *err)
{
	if (lock_unchanged(call, err) < 0)
		return -1;
	if (!call->settings.quiet)
		notice_all(&call->changes.notices);
	int can_undo = commit_can_undo(&call->session, err);

	if (can_undo < 0)
		return -1;
	if (can_undo)
		return session_set_state(&call->session, SESSION_COMMITTED, err);
	return session_remove(&call->session, err);
}

static int commit_all(struct invocation *call, struct report *report, struct error *err)
{
	struct commit_request request = cli_commit_request(&call->settings);
	struct error ignored;

	if (lock_unchanged(call, err) == 0 && scan_changes(call, err) == 0 &&
	    report_prepare(report, call, SESSION_COMMITTED, err) == 0 &&
	    cli_commit(call, &request, err) == 0) {
		if (call->session.state == SESSION_COMMITTED)
			return 0;
		return report_prepare(report, call, call->session.state, err);
	}
	best_effort(
		report_prepare(report, call, SESSION_KEPT, &ignored)); /* the first error counts */
	return error_hint(err, "session %s is kept", call->session.name);
}

static bool can_prompt(const struct settings *settings)
{
	return settings->ending == END_ASK && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

static void say_why_not_committed(const struct session *session)
{
	if (session->limit)
		say("nothing was committed: %s was ended at the %s limit", session->program,
		    session->limit);
	else
		say("nothing was committed: %s exited %d", session->program, session->exit_status);
}

static int end_session(struct invocation *call, bool is_refused, struct report *report,
		       struct error *err)
{
	const struct settings *settings = &call->settings;
	bool is_empty = call->changes.count == 0 && settings->ending != END_KEEP;
	bool goes = settings->ending == END_DISCARD || is_empty;
	bool asks = !goes && !is_refused && can_prompt(settings);

	if (report_prepare(report, call, goes ? SESSION_DISCARDED : SESSION_KEPT, err) < 0)
		return -1;
	if (!asks && !settings->quiet && (is_refused || !goes) &&
	    cli_summary(call, stderr, err) < 0)
		return -1;
	if (goes && !is_refused && !settings->quiet)
		warn_of_traffic(&call->session);
	if (settings->ending == END_DISCARD)
		return lock_unchanged(call, err) < 0 ? -1 : cli_discard(call, false, err);
	if (is_empty)
		return remove_empty(call, err);
	if (asks)
		return cli_prompt(call, err);
	if (settings->ending == END_COMMIT && !is_refused && call->session.exit_status == 0)
		return commit_all(call, report, err);
	if (settings->ending == END_COMMIT && !is_refused)
		say_why_not_committed(&call->session);
	finish_say_kept(call);
	return 0;
}

static int run_hooks_after(struct invocation *call, struct error *err)
{
	AUTO(bytes) struct bytes status = {0};

	if (!hooks_exist(&call->settings, HOOK_POST_RUN))
		return 0;
	if (json_describe(&call->changes, true, &status, err) < 0)
		return -1;
	return hooks_run(&call->settings, &call->session, HOOK_POST_RUN, &status, err);
}

/* The session is now the only copy, and one that was to be discarded has not been synced. */
static int keep_unexported(struct invocation *call, struct report *report, struct error *err)
{
	struct error second;
	bool is_kept =
		pick_lock(call, &second) == 0 && lifecycle_keep(&call->session, &second) == 0;

	session_unlock(&call->session);
	if (!is_kept || scan_changes(call, &second) < 0 || run_hooks_after(call, &second) < 0 ||
	    report_prepare(report, call, SESSION_KEPT, &second) < 0 ||
	    report_write(report, &second) < 0)
		notice_error(&second);
	AUTO(bytes) struct bytes rest = {0};
	AUTO(mem) char *spare = text_format("%s.tar", call->session.name);

	advice_add_word(&rest, "-o");
	advice_add_word(&rest,
			text_equal(call->settings.output, "-") ? spare : call->settings.output);
	return error_advise(err, "try again:", "export", call->session.name, rest.data);
}

static int read_changes(struct invocation *call, struct report *report, struct error *err)
{
	if (!call->settings.output)
		return scan_changes(call, err);
	return export_session(call, err) < 0 ? keep_unexported(call, report, err) : 0;
}

int verb_finish(struct invocation *call, const char *name, struct error *err)
{
	AUTO(report) struct report report = REPORT_INIT;
	struct error second;

	if (state_open(&call->settings, &call->store, false, err) < 0 ||
	    session_open(&call->session, &call->store, name, err) < 0 ||
	    session_load(&call->session, err) < 0 ||
	    settings_restore_ending(&call->settings, &call->session.ending, err) < 0 ||
	    report_open(&report, call->settings.report, err) < 0 ||
	    lifecycle_take_rights(err) < 0 || read_changes(call, &report, err) < 0 ||
	    run_hooks_after(call, err) < 0)
		return error_hint(err, "session %s is kept", name);
	/* Standard output was the command's alone, and whoever reads it need not wait for us. */
	dup2(STDERR_FILENO, STDOUT_FILENO);

	int status = call->session.exit_status;
	bool is_refused = call->settings.fail_on_change && has_notable_change(&call->changes);
	int ended = end_session(call, is_refused, &report, err);

	if (report_write(&report, ended < 0 ? &second : err) < 0 || ended < 0)
		return -1;
	if (is_refused)
		say("%s changed files, and --fail-on-change was given", call->session.program);
	return is_refused && status == 0 ? STATUS_REFUSED : status;
}
