/* ephemeral undo */
#include "cli/cli.h"
#include "cli/signals.h"

int verb_undo(struct invocation *call, struct error *err)
{
	AUTO(strings) struct strings notices = {0};
	struct session *session = &call->session;

	if (pick_session(call, FOR_UNDO, err) < 0)
		return -1;

	bool was_discarded = session->state == SESSION_DISCARDED;

	int can_undo = was_discarded ? 1 : commit_can_undo(session, err);

	if (can_undo < 0)
		return -1;
	if (!can_undo)
		return error_set(err, "session %s has nothing to undo", session->name);

	/* An undo survives being killed, but a key press should not leave it to the next command.
	 */
	AUTO(held_signals) struct held_signals held = signals_hold();
	int result = was_discarded ? session_set_state(session, SESSION_KEPT, err)
				   : commit_undo(session, &notices, err);

	say_all(&notices);
	if (result == 0 && !call->settings.quiet)
		say("the %s is undone, and session %s is kept again",
		    was_discarded ? "discard" : "commit", session->name);
	return result;
}
