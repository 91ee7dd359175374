/* ephemeral export */
#include "base/progress.h"
#include "cli/verbs/verbs.h"

#include <signal.h>

#include "archive/pack.h"
#include "base/advice.h"
#include "base/failure.h"
#include "cli/pick_state.h"
#include "cli/ui/scan.h"
#include "session/system/system.h"

/* The archive is still worth having, but must not be the reason to discard the session. */
static int check_commits_were_read(const struct changes *changes, struct error *err)
{
	ARRAY_EACH(repository, &changes->repositories) {
		if (!repository->is_blocked)
			continue;
		(void)error_set(err, "the archive holds the files, but not the session's commits");
		return error_advise(err, "repair the repository:", "resume", changes->session->name,
				    "-- sh");
	}
	return 0;
}

static int write_archive(const struct settings *settings, struct session *session,
			 struct changes *changes, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("exporting");
	AUTO(destination) struct destination destination = DESTINATION_INIT;
	AUTO(strings) struct strings notices = {0};

	destination.awaits_reader = settings->ending == END_DISCARD;

	if (lifecycle_load(session, err) < 0 || pick_check_pending(session, err) < 0 ||
	    scan_changes(changes, session, err) < 0 ||
	    destination_open(&destination, settings->output, err) < 0 ||
	    pack_changes(changes, settings->export_all, &destination, &notices, err) < 0 ||
	    failure_check(err) < 0 || destination_publish(&destination, err) < 0)
		return -1;
	if (system_is_changed(session))
		strings_add(&notices, "the archive does not hold what sudo changed in the system");
	notice_all(&notices);
	return check_commits_were_read(changes, err);
}

/* It takes no turn in the workspace, so a slow pipe keeps no other session from committing. */
int export_session(const struct settings *settings, struct session *session,
		   struct changes *changes, struct error *err)
{
	if (pick_take_lock(session, err) < 0)
		return -1;

	/* A reader that goes away is a failure like any other. */
	sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN);
	int result = write_archive(settings, session, changes, err);

	signal(SIGPIPE, on_pipe);
	session_unlock(session);
	return result;
}

int verb_export(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};
	if (!settings->output) {
		(void)error_set(err, "export needs a file to write");
		return error_hint(err, "usage: ephemeral export [SESSION] -o FILE");
	}
	if (destination_check(settings->output, err) < 0 ||
	    pick_state(&session, &store, settings, pick_first_word(settings), FOR_REVIEWING, err) <
		    0)
		return -1;
	return export_session(settings, &session, &changes, err);
}
