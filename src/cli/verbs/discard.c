/* ephemeral discard */
#include "changes/discard.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/signals.h"
#include "changes/selection.h"
#include "changes/unreviewed.h"
#include "cli/cli.h"
#include "cli/ui/scan.h"
#include "commit/expire.h"
#include "policy/policy.h"
#include "review/json/json.h"
#include "review/json/session_json.h"
#include "review/words.h"

/* A session whose changes cannot be read can still be discarded. */
static void describe_for_hooks(struct invocation *call, struct bytes *status)
{
	struct session *session = &call->session;
	enum session_state actual = session->state;
	struct error ignored;
	bool is_read = session_is_held(session) ? false : scan_quietly(call, &ignored) == 0;

	session->state = SESSION_DISCARDED;
	if (!is_read || json_describe(&call->changes, false, status, &ignored) < 0) {
		bytes_truncate(status, 0);
		session_json_without_changes(session, status);
	}
	session->state = actual;
}

/* The changes go, and what is left of the session is as after a whole commit. */
static int discard_all_but_commits(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;

	if (scan_quietly(call, err) < 0 || discard_selected(&call->changes, true, err) < 0)
		return -1;
	unreviewed_drop(session);
	if (session->is_unsettled && lifecycle_load(session, err) < 0)
		return -1;
	return session_set_state(session, SESSION_COMMITTED, err);
}

static int remove_session(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;
	AUTO(strings) struct strings notices = {0};
	int has_commits = call->settings.forget ? 0 : commit_can_undo(session, err);

	if (has_commits < 0 || session_check_not_lent(session, err) < 0)
		return -1;
	if (has_commits && !session->layout.workspace)
		return session_damaged(session, "record.json", err);
	if (has_commits)
		return discard_all_but_commits(call, err);

	int result = expire_now(session, &notices, err);

	notice_all(&notices);
	return result;
}

int cli_discard(struct invocation *call, bool hold, struct error *err)
{
	struct session *session = &call->session;
	AUTO(bytes) struct bytes status = {0};

	if (session->layout.workspace && hooks_exist(&call->settings, HOOK_POST_DISCARD))
		describe_for_hooks(call, &status);
	if (hold ? session_set_state(session, SESSION_DISCARDED, err) < 0
		 : remove_session(call, err) < 0)
		return -1;
	session_unlock(session);
	return status.size > 0
		       ? hooks_run(&call->settings, &call->session, HOOK_POST_DISCARD, &status, err)
		       : 0;
}

/* A half-made commit needs the session, while its project exists. */
static int bring_to_rest(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;
	struct error ignored;

	if (pick_take_lock(session, err) < 0)
		return -1;
	if (session_load(session, err) < 0)
		return fs_is_fault(err->code) && !call->settings.forget ? -1 : 0;
	if (lifecycle_recover(&call->store, session->layout.workspace, err) < 0 &&
	    !call->settings.forget && access(session->layout.workspace, F_OK) == 0)
		return -1;
	if (session_load(session, err) < 0)
		return -1;
	/* A killed run's login is still saved. One that cannot be settled can still be removed. */
	if (session->state == SESSION_RUNNING)
		best_effort(lifecycle_load_even_if_full(session, &ignored));
	return 0;
}

static void say_undo_stays(const struct session *session)
{
	say_advice("take its latest commit back:", "undo", session->name, NULL);
	say_advice("remove its undo records:    ", "discard", session->name, "--forget");
}

/* Whatever state it is in. */
static int discard_whole(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;

	if (bring_to_rest(call, err) < 0)
		return -1;
	if (session->fd < 0)
		return 0; /* it was a killed throwaway, which is gone now */

	bool was_committed = session->layout.workspace && session->state == SESSION_COMMITTED;

	if ((!was_committed || call->settings.forget) && cli_discard(call, false, err) < 0)
		return -1;
	if (call->settings.quiet)
		return 0;
	if (session->fd < 0) {
		say("discarded session %s%s", session->name,
		    was_committed ? ", with its undo records" : "");
		return 0;
	}
	if (was_committed)
		say("session %s was committed, so there is nothing to discard", session->name);
	else
		say("discarded what was left of session %s", session->name);
	say_undo_stays(session);
	return 0;
}

/* One that fails does not stop the others. Gives the exit status. */
static int discard_each(struct invocation *call, const struct strings *names)
{
	struct error err;
	int status = 0;

	ARRAY_EACH(name, names) {
		if (session_open(&call->session, &call->store, *name, &err) < 0 ||
		    discard_whole(call, &err) < 0) {
			notice_error(&err);
			status = err.status;
		}
		changes_cleanup(&call->changes);
		session_cleanup(&call->session);
	}
	return status;
}

static int find_all(struct invocation *call, struct strings *found, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	AUTO(mem) char *workspace = NULL;

	if (call->settings.operands.count > 0 || call->settings.rest.count > 0)
		return error_set(err, "--all takes neither a session nor paths");
	if (workspace_find(&call->settings, &workspace, err) < 0 ||
	    store_list(&call->store, &names, err) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, &call->store, *name, err) < 0 ||
		    session_load(&session, err) < 0) {
			if (fs_is_fault(err->code))
				return -1;
		} else if (text_equal(session.layout.workspace, workspace) &&
			   !session.is_throwaway &&
			   (!session_is_held(&session) || call->settings.forget)) {
			strings_add(found, *name);
		}
	}
	if (found->count == 0 && !call->settings.quiet)
		say("there is no pending session in %s", workspace);
	return 0;
}

/* All are found before any is discarded: a word that names no session may have been meant as a
 * path. */
static int find_named(struct invocation *call, struct strings *found, struct error *err)
{
	const struct strings *words = &call->settings.operands;

	for (size_t i = 0; i == 0 || i < words->count; i++) {
		AUTO(mem) char *name = NULL;

		if (pick_name(call, words->count ? words->items[i] : NULL, FOR_WRITING, &name,
			      err) < 0)
			return -1;
		if (!strings_contain(found, name))
			strings_add(found, name);
	}
	return 0;
}

/* A path is either among the changes, or holds what no review shows, such as a cache. */
static int select_paths(struct invocation *call, struct strings *unreviewed,
			struct strings *old_names, struct error *err)
{
	AUTO(strings) struct strings paths = {0};
	AUTO(strings) struct strings reviewed = {0};

	if (strings_contain(&call->settings.rest, ""))
		return error_set(err, "a path is empty");
	if (changes_read(&call->changes, &call->session, err) < 0)
		return -1;
	pick_paths(call, &paths);
	ARRAY_EACH(path, &paths)
		strings_add(unreviewed_hold(&call->changes, *path) ? unreviewed : &reviewed, *path);
	if (failure_check(err) < 0 || selection_by_paths(&call->changes, &reviewed, err) < 0)
		return -1;
	AUTO(mem) bool *named = selection_as_flags(&call->changes);

	selection_add_old_names(&call->changes);
	ARRAY_EACH(change, &call->changes)
		if (change->selected && !named[change - call->changes.items])
			strings_add(old_names, changes_name(&call->changes, change));
	return 0;
}

static int discard_paths(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;
	AUTO(strings) struct strings unreviewed = {0};
	AUTO(strings) struct strings old_names = {0};
	AUTO(bytes) struct bytes count = {0};
	size_t selected = 0;

	if (call->settings.forget || call->settings.operands.count > 1)
		return error_set(err, "paths go with one session, and without --forget");
	if (pick_session(call, FOR_PRUNING, err) < 0 || session_check_not_lent(session, err) < 0 ||
	    select_paths(call, &unreviewed, &old_names, err) < 0)
		return -1;

	AUTO(held_signals) struct held_signals held = signals_hold();

	ARRAY_EACH(path, &unreviewed) {
		if (unreviewed_remove(session, *path) < 0)
			return error_errno(err, "cannot discard %s", *path);
		if (!call->settings.quiet)
			say("discarded what session %s had in %s", session->name, *path);
	}
	ARRAY_EACH(change, &call->changes)
		selected += change->selected;
	if (selected > 0 && discard_selected(&call->changes, false, err) < 0)
		return -1;
	words_count(&count, selected, "change");
	if (selected > 0 && !call->settings.quiet)
		say("discarded %s of session %s", bytes_text(&count), session->name);
	if (old_names.count > 0 && !call->settings.quiet)
		say_more("what was renamed is back under its old name: %s%s", old_names.items[0],
			 old_names.count > 1 ? " and others" : "");
	return 0;
}

int verb_discard(struct invocation *call, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (call->settings.rest.count > 0 && !call->settings.all)
		return discard_paths(call, err);
	if (pick_open_store(call, err) < 0)
		return -1;
	if (call->settings.all ? find_all(call, &names, err) < 0
			       : find_named(call, &names, err) < 0)
		return -1;
	return discard_each(call, &names);
}
