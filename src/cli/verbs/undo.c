/* ephemeral undo */
#include "base/advice.h"
#include "base/signals.h"
#include "cli/cli.h"

static int undo_discard(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;

	if (call->settings.rest.count > 0)
		return error_set(err, "the discard of session %s can only be undone whole",
				 session->name);
	if (session_set_state(session, SESSION_KEPT, err) < 0)
		return -1;
	if (!call->settings.quiet)
		say("the discard is undone, and session %s is kept again", session->name);
	return 0;
}

static int undo_commit(struct invocation *call, struct error *err)
{
	struct session *session = &call->session;
	struct commit_request request = cli_commit_request(&call->settings);
	AUTO(strings) struct strings notices = {0};
	AUTO(strings) struct strings paths = {0};
	AUTO(bytes) struct bytes quoted = {0};
	int can_undo = commit_can_undo(session, err);

	if (can_undo <= 0)
		return can_undo < 0
			       ? -1
			       : error_set(err, "session %s has nothing to undo", session->name);
	pick_paths(call, &paths);
	cli_quote_paths(&call->settings, &quoted);
	request.is_undo = true;
	request.paths = bytes_text(&quoted);

	int remains = commit_undo(session, &request, &paths, &notices, err);

	if (remains == 0 && !call->settings.quiet)
		say("the commit is undone, and session %s is kept again", session->name);
	if (remains > 0 && !call->settings.quiet) {
		say("those paths are undone, and session %s is kept with its changes to them",
		    session->name);
		say_advice("undo the rest:", "undo", session->name, NULL);
	}
	notice_all(&notices);
	return remains < 0 ? -1 : 0;
}

int verb_undo(struct invocation *call, struct error *err)
{
	if (strings_contain(&call->settings.rest, ""))
		return error_set(err, "a path is empty");
	if (pick_session(call, FOR_UNDO, err) < 0)
		return -1;

	/* An undo survives being killed, but a key press should not leave it to the next command.
	 */
	AUTO(held_signals) struct held_signals held = signals_hold();

	return call->session.state == SESSION_DISCARDED ? undo_discard(call, err)
							: undo_commit(call, err);
}
