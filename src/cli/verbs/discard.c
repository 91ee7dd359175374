/* ephemeral discard */
#include "changes/discard.h"
#include "base/progress.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/signals.h"
#include "changes/count.h"
#include "changes/unreviewed.h"
#include "cli/path_arguments.h"
#include "cli/verbs/verbs.h"
#include "commit/expire.h"
#include "policy/policy.h"
#include "review/figures.h"
#include "review/json/json.h"
#include "review/json/session_json.h"
#include "review/words.h"
#include "session/store_walk.h"
#include "session/system/system.h"

static bool describe_with_changes(const struct session *session, struct bytes *status)
{
	AUTO(changes) struct changes changes = {0};
	struct error ignored;

	if (session_is_held(session) || changes_read(&changes, session, &ignored) < 0)
		return false;

	AUTO(selection) struct selection all = selection_new(&changes, true);

	return json_describe(&all, SESSION_DISCARDED, false, status, &ignored) == 0;
}

/* A session whose changes cannot be read can still be discarded. */
static void describe_for_hooks(const struct session *session, struct bytes *status)
{
	struct session discarded = *session;

	if (describe_with_changes(session, status))
		return;
	discarded.state = SESSION_DISCARDED;
	bytes_truncate(status, 0);
	session_json_without_changes(&discarded, status);
}

/*
 * Drops the changes but keeps the undo records, which leaves the session as after a whole commit.
 */
static int discard_all_but_commits(struct session *session, struct error *err)
{
	AUTO(changes) struct changes changes = {0};

	if (changes_read(&changes, session, err) < 0)
		return -1;

	AUTO(selection) struct selection all = selection_new(&changes, true);

	if (discard_selected(&all, true, err) < 0)
		return -1;
	unreviewed_drop(session);
	system_drop(session);
	if (session->is_unsettled && lifecycle_load(session, err) < 0)
		return -1;
	return session_set_state(session, SESSION_COMMITTED, err);
}

static int remove_session(const struct settings *settings, struct session *session,
			  struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("discarding");
	AUTO(strings) struct strings notices = {0};
	int has_commits = settings->forget ? 0 : commit_can_undo(session, err);

	if (has_commits < 0 || session_check_not_lent(session, err) < 0)
		return -1;
	if (has_commits && !session->layout.workspace)
		return session_damaged(session, "record.json", err);
	if (has_commits)
		return discard_all_but_commits(session, err);

	int result = expire_now(session, &notices, err);

	notice_all(&notices);
	return result;
}

int cli_discard(const struct settings *settings, struct session *session, bool hold,
		struct error *err)
{
	AUTO(bytes) struct bytes status = {0};

	if (session->layout.workspace && hooks_exist(settings, HOOK_POST_DISCARD))
		describe_for_hooks(session, &status);
	if (hold ? session_set_state(session, SESSION_DISCARDED, err) < 0
		 : remove_session(settings, session, err) < 0)
		return -1;
	session_unlock(session);
	return status.size > 0 ? hooks_run(settings, session, HOOK_POST_DISCARD, &status, err) : 0;
}

/* Locks the session, and first ends an interrupted commit of it, unless its workspace is gone. */
static int bring_to_rest(const struct settings *settings, struct session *session,
			 struct error *err)
{
	struct error ignored;

	if (pick_take_lock(session, err) < 0)
		return -1;
	if (session_load(session, err) < 0)
		return fs_is_fault(err->code) && !settings->forget ? -1 : 0;
	if (lifecycle_recover(session->store, session->layout.workspace, err) < 0 &&
	    !settings->forget && access(session->layout.workspace, F_OK) == 0)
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
static int discard_whole(const struct settings *settings, struct session *session,
			 struct error *err)
{
	if (bring_to_rest(settings, session, err) < 0)
		return -1;
	if (session->fd < 0)
		return 0; /* it was a killed throwaway, which is gone now */

	bool was_committed = session->layout.workspace && session->state == SESSION_COMMITTED;

	if ((!was_committed || settings->forget) && cli_discard(settings, session, false, err) < 0)
		return -1;
	if (settings->quiet)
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
static int discard_each(const struct settings *settings, const struct store *store,
			const struct strings *names)
{
	struct error err;
	int status = 0;

	ARRAY_EACH(name, names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, store, *name, &err) < 0 ||
		    discard_whole(settings, &session, &err) < 0) {
			notice_error(&err);
			status = err.status;
		}
	}
	return status;
}

static int find_all(const struct settings *settings, const struct store *store,
		    struct strings *found, struct error *err)
{
	AUTO(mem) char *workspace = NULL;

	if (settings->operands.count > 0 || settings->rest.count > 0)
		return error_set(err, "--all takes neither a session nor paths");
	if (workspace_find(settings, &workspace, err) < 0 ||
	    pick_follow_renames(store, settings, err) < 0)
		return -1;

	AUTO(store_walk) struct store_walk walk = store_walk_begin(store);
	const struct session *session = &walk.session;

	while (store_walk_next(&walk))
		if (text_equal(session->layout.workspace, workspace) && !session->is_throwaway &&
		    (!session_is_held(session) || settings->forget))
			strings_add(found, session->name);
	if (failure_check(err) < 0)
		return -1;
	if (found->count == 0 && !settings->quiet)
		say("there is no pending session in %s", workspace);
	return 0;
}

/*
 * All are found before any is discarded: a word that names no session may have been meant as a
 * path.
 */
static int find_named(const struct settings *settings, const struct store *store,
		      struct strings *found, struct error *err)
{
	const struct strings *words = &settings->operands;

	for (size_t i = 0; i == 0 || i < words->count; i++) {
		AUTO(mem) char *name = NULL;

		if (pick_name(store, settings, words->count ? words->items[i] : NULL, FOR_WRITING,
			      &name, err) < 0)
			return -1;
		if (!strings_contain(found, name))
			strings_add(found, name);
	}
	return 0;
}

/* Each lock is given back, because discarding one session may recover a commit of another. */
static int check_none_in_use(const struct store *store, const struct strings *names,
			     struct error *err)
{
	ARRAY_EACH(name, names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, store, *name, err) < 0 ||
		    pick_take_lock(&session, err) < 0 || session_check_not_lent(&session, err) < 0)
			return error_prefix(err, "nothing was discarded");
	}
	return 0;
}

/* A path is either among the changes, or holds what no review shows, such as a cache. */
static int select_paths(const struct settings *settings, struct selection *named,
			struct strings *unreviewed, struct error *err)
{
	AUTO(strings) struct strings paths = {0};
	AUTO(strings) struct strings reviewed = {0};

	path_arguments_find(settings, named->changes, &paths);
	ARRAY_EACH(path, &paths)
		strings_add(unreviewed_hold(named->changes, *path) ? unreviewed : &reviewed, *path);
	return failure_check(err) < 0 ? -1 : selection_add_paths(named, &reviewed, err);
}

static void say_discarded(const struct selection *named, const struct selection *discarded,
			  size_t number)
{
	const struct changes *changes = named->changes;
	size_t old_names = selection_count(discarded) - selection_count(named);
	AUTO(bytes) struct bytes count = {0};

	words_count(&count, number, "change");
	say("discarded %s of session %s", bytes_text(&count), changes->session->name);
	ARRAY_EACH(change, changes) {
		if (selection_has(named, change) || !selection_has(discarded, change))
			continue;
		say_more("what was renamed is back under its old name: %s%s",
			 changes_name(changes, change), old_names > 1 ? " and others" : "");
		return;
	}
}

static int discard_paths(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};
	AUTO(strings) struct strings unreviewed = {0};

	if (settings->forget || settings->operands.count > 1)
		return error_set(err, "paths go with one session, and without --forget");
	if (pick_session(&session, &store, settings, FOR_PRUNING, err) < 0 ||
	    session_check_not_lent(&session, err) < 0 || changes_read(&changes, &session, err) < 0)
		return -1;

	AUTO(selection) struct selection named = selection_new(&changes, false);

	if (select_paths(settings, &named, &unreviewed, err) < 0)
		return -1;

	AUTO(selection) struct selection discarded = selection_copy(&named);

	selection_add_old_names(&discarded);

	size_t count = count_selected(&discarded);
	AUTO(held_signals) struct held_signals held = signals_hold();

	figures_forget(&session);
	ARRAY_EACH(path, &unreviewed) {
		if (unreviewed_remove(&session, *path) < 0)
			return error_errno(err, "cannot discard %s", *path);
		if (!settings->quiet)
			say("discarded what session %s had in %s", session.name, *path);
	}
	if (selection_count(&discarded) == 0)
		return 0;
	if (discard_selected(&discarded, false, err) < 0)
		return -1;
	if (!settings->quiet)
		say_discarded(&named, &discarded, count);
	return 0;
}

int verb_discard(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(strings) struct strings names = {0};

	if (settings->rest.count > 0 && !settings->all)
		return discard_paths(settings, err);
	if (pick_open_store(&store, settings, err) < 0)
		return -1;
	if (settings->all ? find_all(settings, &store, &names, err) < 0
			  : find_named(settings, &store, &names, err) < 0)
		return -1;
	if (settings->operands.count > 1 && check_none_in_use(&store, &names, err) < 0)
		return -1;
	return discard_each(settings, &store, &names);
}
