/* ephemeral undo */
#include "agents/claude_trust.h"
#include "base/advice.h"
#include "base/signals.h"
#include "cli/verbs/verbs.h"
#include "run/moment.h"

static int undo_discard(const struct settings *settings, struct session *session, struct error *err)
{
	if (settings->rest.count > 0)
		return error_set(err, "the discard of session %s can only be undone whole",
				 session->name);
	if (session_set_state(session, SESSION_KEPT, err) < 0)
		return -1;
	if (!settings->quiet)
		say("the discard is undone, and session %s is kept again", session->name);
	return 0;
}

static int undo_commit(const struct settings *settings, struct session *session, struct error *err)
{
	struct commit_request request = cli_commit_request(settings);
	AUTO(strings) struct strings notices = {0};
	AUTO(strings) struct strings paths = {0};
	AUTO(bytes) struct bytes quoted = {0};
	int can_undo = commit_can_undo(session, err);

	if (can_undo <= 0)
		return can_undo < 0
			       ? -1
			       : error_set(err, "session %s has nothing to undo", session->name);
	pick_paths(settings, session, &paths);
	cli_quote_paths(settings, &quoted);
	request.is_undo = true;
	request.paths = bytes_text(&quoted);

	int remains = commit_undo(session, &request, &paths, &notices, err);

	moment_show_host(session);
	if (remains == 0 && !settings->quiet)
		say("the commit is undone, and session %s %s again", session->name,
		    session->state == SESSION_RUNNING ? "has its changes" : "is kept");
	if (remains > 0 && !settings->quiet) {
		say("those paths are undone, and session %s has its changes to them again",
		    session->name);
		say_advice("undo the rest:", "undo", session->name, NULL);
	}
	notice_all(&notices);
	if (remains == 0)
		claude_trust_revoke(session);
	return remains < 0 ? -1 : 0;
}

int verb_undo(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	if (pick_session(&session, &store, settings, FOR_UNDO, err) < 0)
		return -1;

	/*
	 * An undo survives being killed, but a key press should not leave it to the next command.
	 */
	AUTO(held_signals) struct held_signals held = signals_hold();

	return session.state == SESSION_DISCARDED ? undo_discard(settings, &session, err)
						  : undo_commit(settings, &session, err);
}
