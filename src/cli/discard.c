/* ephemeral discard */
#include "changes/discard.h"

#include <unistd.h>

#include "cli/scan.h"
#include "commit/expire.h"
#include "policy/policy.h"
#include "review/heading.h"
#include "review/json.h"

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
		heading_without_changes(session, status);
	}
	session->state = actual;
}

int cli_discard(struct invocation *call, bool hold, struct error *err)
{
	struct session *session = &call->session;
	AUTO(strings) struct strings notices = {0};
	AUTO(bytes) struct bytes status = {0};

	if (session->layout.workspace && hooks_exist(&call->settings, HOOK_POST_DISCARD))
		describe_for_hooks(call, &status);
	if (hold ? session_set_state(session, SESSION_DISCARDED, err) < 0
		 : expire_now(session, &notices, err) < 0)
		return -1;
	session_unlock(session);
	say_all(&notices);
	return status.size > 0 ? hooks_run(call, HOOK_POST_DISCARD, &status, err) : 0;
}

/* Whatever state it is in; but a half-made commit needs the session, while its project exists. */
static int discard_whole(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;
	struct error ignored;

	if (pick_take_lock(session, err) < 0)
		return -1;
	if (session_load(session, &ignored) == 0) {
		if ((rest_recover(&call->store, session->layout.workspace, err) < 0 &&
		     access(session->layout.workspace, F_OK) == 0) ||
		    session_load(session, err) < 0)
			return -1;
		if (session->state == SESSION_RUNNING)
			best_effort(rest_load(session,
					      &ignored)); /* a killed run's login is still saved */
	}
	return cli_discard(call, false, err);
}

static int discard_all(struct invocation *call, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	AUTO(mem) char *workspace = NULL;
	struct session *session = &call->session;
	int status = 0;

	if (call->settings.operands.count > 0 || call->settings.rest.count > 0)
		return error_set(err, "--all takes neither a session nor paths");
	if (policy_find_workspace(&call->settings, &workspace, err) < 0 ||
	    rest_open_store(call, err) < 0 || store_list(&call->store, &names, err) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		if (session_open(session, &call->store, *name, err) == 0 &&
		    session_load(session, err) == 0 &&
		    text_equal(session->layout.workspace, workspace) && !session_is_held(session) &&
		    discard_whole(call, err) < 0) {
			say_error(err);
			status = err->status;
		}
		changes_cleanup(&call->changes);
		session_cleanup(session);
	}
	return status;
}

int verb_discard(struct invocation *call, struct error *err)
{
	if (call->settings.all)
		return discard_all(call, err);
	if (call->settings.rest.count > 0) {
		if (pick_session(call, FOR_WRITING, err) < 0 || scan_quietly(call, err) < 0)
			return -1;
		return discard_selected(&call->changes, err);
	}
	if (rest_open_store(call, err) < 0 || pick_directory(call, FOR_WRITING, err) < 0)
		return -1;
	return discard_whole(call, err);
}
