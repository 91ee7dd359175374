/* The end of a run: the summary, then a commit, a discard, the prompt, or word of what to do. */
#include <inttypes.h>
#include <unistd.h>

#include "base/advice.h"
#include "changes/dropped_logins.h"
#include "changes/unreviewed.h"
#include "cli/end_of_run.h"
#include "cli/ui/denials.h"
#include "cli/ui/progress.h"
#include "cli/ui/prompt.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "review/json/json.h"
#include "run/checkpoints/open.h"
#include "run/report.h"
#include "run/state_dir.h"
#include "run/warnings.h"
#include "session/system/system.h"

struct run_end {
	struct settings *settings;
	struct store store;
	struct session session;
	struct changes changes;
	struct report report;
};

static void run_end_cleanup(struct run_end *end)
{
	report_cleanup(&end->report);
	changes_cleanup(&end->changes);
	session_cleanup(&end->session);
	store_cleanup(&end->store);
}

static int describe(const struct run_end *end, enum session_state state, struct bytes *out,
		    struct error *err)
{
	AUTO(selection) struct selection all = selection_new(&end->changes, true);

	return json_describe(&all, state, true, out, err);
}

/* The changes can only be described while they exist, so this comes before the state does. */
static int prepare_report(struct run_end *end, enum session_state state, struct error *err)
{
	if (end->report.fd < 0)
		return 0;
	bytes_truncate(&end->report.text, 0);
	return describe(end, state, &end->report.text, err);
}

/* Someone may have worked on the session since it was read. */
static int lock_unchanged(struct run_end *end, struct error *err)
{
	int64_t changed = end->session.changed;

	if (pick_lock(&end->session, err) < 0)
		return -1;
	if (end->session.changed != changed)
		return error_refuse(err, "session %s was changed by another command, and is kept",
				    end->session.name);
	return 0;
}

/* A session that was committed from stays, so that this can be undone. */
static int remove_empty(struct run_end *end, struct error *err)
{
	if (lock_unchanged(end, err) < 0)
		return -1;
	if (!end->settings->quiet)
		notice_all(&end->changes.notices);
	int can_undo = commit_can_undo(&end->session, err);

	if (can_undo < 0)
		return -1;
	if (!can_undo)
		return session_remove(&end->session, err);
	unreviewed_drop_temporary(&end->session);

	return session_set_state(&end->session, SESSION_COMMITTED, err);
}

static int try_commit(struct run_end *end, struct error *err)
{
	struct commit_request request = cli_commit_request(end->settings);
	enum on_ignored on_ignored = ignored_files_choice(end->settings);

	if (lock_unchanged(end, err) < 0 || scan_changes(&end->changes, &end->session, err) < 0 ||
	    prepare_report(end, SESSION_COMMITTED, err) < 0)
		return -1;

	AUTO(selection) struct selection all = selection_new(&end->changes, true);

	request.options = ignored_files_flag(end->settings, on_ignored);
	return cli_commit_with(end->settings, &end->session, &all, &request, on_ignored, err);
}

static int commit_all(struct run_end *end, struct error *err)
{
	struct error ignored;

	if (try_commit(end, err) != 0) {
		/* The first error is the one to tell. */
		best_effort(prepare_report(end, SESSION_KEPT, &ignored));
		return error_hint(err, "session %s is kept", end->session.name);
	}
	if (end->session.state == SESSION_COMMITTED)
		return 0;
	return prepare_report(end, end->session.state, err);
}

static void say_why_not_committed(const struct session *session)
{
	if (session->limit)
		say("nothing was committed: %s was ended at the %s limit", session->program,
		    session->limit);
	else
		say("nothing was committed: %s exited %d", session->program, session->exit_status);
}

/* For a session without changes: the last turn may have wiped out the work of the earlier ones. */
static int find_earlier_work(const struct run_end *end, uint64_t *number, struct error *err)
{
	if (changes_item_count(&end->changes) > 0 || end->settings->ending == END_DISCARD)
		return 0;

	/* After a commit it is held anyway, with its checkpoints. */
	int can_undo = commit_can_undo(&end->session, err);

	if (can_undo != 0)
		return can_undo < 0 ? -1 : 0;
	return open_find_work(&end->session, number, err);
}

static void say_kept_for_checkpoint(const struct run_end *end, uint64_t number)
{
	const char *name = end->session.name;
	AUTO(mem) char *checkpoint = text_format("%s@%" PRIu64, name, number);

	if (end->settings->quiet)
		return;
	say("session %s has no changes now, and is kept because a checkpoint has some", name);
	say_advice("look:       ", "log", name, NULL);
	say_advice("get it back:", "rewind", checkpoint, NULL);
	say_advice("drop it:    ", "discard", name, NULL);
}

static void say_kept_for_system(const struct run_end *end)
{
	if (end->settings->quiet)
		return;
	say("session %s is kept, for what sudo changed in it", end->session.name);
	say_advice("go on:  ", "resume", end->session.name, NULL);
	say_advice("drop it:", "discard", end->session.name, NULL);
}

static int end_session(struct run_end *end, bool is_refused, struct error *err)
{
	uint64_t with_work = 0;

	if (find_earlier_work(end, &with_work, err) < 0)
		return error_hint(err, "session %s is kept", end->session.name);
	if (with_work > 0) {
		say_kept_for_checkpoint(end, with_work);
		return prepare_report(end, SESSION_KEPT, err);
	}
	const struct settings *settings = end->settings;
	AUTO(mem) char *login = dropped_login_find(&end->session);
	bool has_none = changes_item_count(&end->changes) == 0;
	bool has_system = system_is_changed(&end->session);
	/* --commit asks for the session to end, and a commit never takes the system. */
	bool stays_for_system = has_system && settings->ending != END_COMMIT;
	/* What a limit has cut short may lie in /tmp, or only in the agent's conversation. */
	bool stays_anyway =
		login || stays_for_system || end->session.limit || settings->ending == END_KEEP;
	bool is_empty = has_none && !stays_anyway;
	bool goes = settings->ending == END_DISCARD || is_empty;
	bool asks = !goes && !has_none && !is_refused && settings_can_prompt(settings);

	if (prepare_report(end, goes ? SESSION_DISCARDED : SESSION_KEPT, err) < 0)
		return -1;
	bool shows_summary = !asks && (is_refused || !goes || (is_empty && has_system));

	if (shows_summary && !settings->quiet &&
	    cli_summary(end->settings, &end->changes, stderr, err) < 0)
		return -1;
	if (goes && !is_refused && !settings->quiet)
		warn_of_traffic(&end->session);
	if (settings->ending == END_DISCARD)
		return lock_unchanged(end, err) < 0
			       ? -1
			       : cli_discard(end->settings, &end->session, false, err);
	if (is_empty && settings_can_prompt(settings) &&
	    denials_offer(settings, &end->session, false, err) < 0)
		return -1;
	if (is_empty)
		return remove_empty(end, err);
	if (asks)
		return cli_prompt(end->settings, &end->session, &end->changes, err);
	bool commits = settings->ending == END_COMMIT && !is_refused && !has_none;

	if (commits && end->session.exit_status == 0)
		return commit_all(end, err);
	if (commits)
		say_why_not_committed(&end->session);
	if (has_none && has_system)
		say_kept_for_system(end);
	else
		cli_say_kept(end->settings, &end->session);
	return 0;
}

static int run_hooks_after(struct run_end *end, struct error *err)
{
	AUTO(bytes) struct bytes status = {0};

	if (!hooks_exist(end->settings, HOOK_POST_RUN))
		return 0;
	if (describe(end, end->session.state, &status, err) < 0)
		return -1;
	return hooks_run(end->settings, &end->session, HOOK_POST_RUN, &status, err);
}

/* The session is now the only copy, and one that was to be discarded has not been synced. */
static int keep_unexported(struct run_end *end, struct error *err)
{
	struct error second;
	bool is_kept = pick_lock(&end->session, &second) == 0 &&
		       lifecycle_keep(&end->session, &second) == 0;

	session_unlock(&end->session);
	if (!is_kept || scan_changes(&end->changes, &end->session, &second) < 0 ||
	    run_hooks_after(end, &second) < 0 || prepare_report(end, SESSION_KEPT, &second) < 0 ||
	    report_write(&end->report, &second) < 0)
		notice_error(&second);
	AUTO(bytes) struct bytes rest = {0};
	AUTO(mem) char *spare = text_format("%s.tar", end->session.name);

	advice_add_word(&rest, "-o");
	advice_add_word(&rest,
			text_equal(end->settings->output, "-") ? spare : end->settings->output);
	return error_advise(err, "try again:", "export", end->session.name, rest.data);
}

static int read_changes(struct run_end *end, struct error *err)
{
	if (!end->settings->output)
		return scan_changes(&end->changes, &end->session, err);
	return export_session(end->settings, &end->session, &end->changes, err) < 0
		       ? keep_unexported(end, err)
		       : 0;
}

static int open_session(struct run_end *end, const char *name, struct error *err)
{
	if (state_open(end->settings, &end->store, false, err) < 0 ||
	    session_open(&end->session, &end->store, name, err) < 0 ||
	    session_load(&end->session, err) < 0 ||
	    settings_restore_ending(end->settings, &end->session.ending, err) < 0 ||
	    report_open(&end->report, end->settings->report, err) < 0)
		return -1;
	progress_line_switch(!end->settings->quiet);
	return lifecycle_take_rights(err);
}

int end_of_run(struct settings *settings, const char *name, struct error *err)
{
	AUTO(run_end)
	struct run_end end = {.settings = settings,
			      .store = STORE_INIT,
			      .session = SESSION_INIT,
			      .report = REPORT_INIT};
	struct error second;

	if (open_session(&end, name, err) < 0 || read_changes(&end, err) < 0 ||
	    run_hooks_after(&end, err) < 0)
		return error_hint(err, "session %s is kept", name);
	/* Standard output was the command's alone, and whoever reads it need not wait for us. */
	dup2(STDERR_FILENO, STDOUT_FILENO);

	int status = end.session.exit_status;
	bool is_refused = settings->fail_on_change && changes_are_notable(&end.changes);
	int ended = end_session(&end, is_refused, err);

	if (report_write(&end.report, ended < 0 ? &second : err) < 0 || ended < 0)
		return -1;
	if (is_refused)
		say("%s changed files, and --fail-on-change was given", end.session.program);
	return is_refused && status == 0 ? STATUS_REFUSED : status;
}
