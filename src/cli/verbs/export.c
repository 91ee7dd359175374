/* ephemeral export */
#include "cli/verbs/export.h"

#include <signal.h>

#include "archive/pack.h"
#include "base/advice.h"
#include "base/failure.h"
#include "cli/ui/scan.h"

/* The archive is still worth having, but must not be the reason to discard the session. */
static int check_commits_were_read(const struct changes *changes, struct error *err)
{
	ARRAY_EACH(change, changes) {
		if (change->conflict != CONFLICT_REPOSITORY)
			continue;
		(void)error_set(err, "the archive holds the files, but not the session's commits");
		return error_advise(err, "repair the repository:", "resume", changes->session->name,
				    "-- sh");
	}
	return 0;
}

static int write_archive(struct invocation *call, struct error *err)
{
	AUTO(destination) struct destination destination = DESTINATION_INIT;
	AUTO(strings) struct strings notices = {0};

	destination.awaits_reader = call->settings.ending == END_DISCARD;

	if (lifecycle_load(&call->session, err) < 0 ||
	    pick_check_pending(&call->session, err) < 0 || scan_changes(call, err) < 0 ||
	    destination_open(&destination, call->settings.output, err) < 0 ||
	    pack_changes(&call->changes, &destination, &notices, err) < 0 ||
	    failure_check(err) < 0 || destination_publish(&destination, err) < 0)
		return -1;
	notice_all(&notices);
	return check_commits_were_read(&call->changes, err);
}

/* It takes no turn in the workspace, so a slow pipe keeps no other session from committing. */
int export_session(struct invocation *call, struct error *err)
{
	if (pick_take_lock(&call->session, err) < 0)
		return -1;

	/* A reader that goes away is a failure like any other. */
	sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN);
	int result = write_archive(call, err);

	signal(SIGPIPE, on_pipe);
	session_unlock(&call->session);
	return result;
}

int verb_export(struct invocation *call, struct error *err)
{
	if (!call->settings.output) {
		(void)error_set(err, "export needs a file to write");
		return error_hint(err, "usage: ephemeral export [SESSION] -o FILE");
	}
	if (destination_check(call->settings.output, err) < 0 ||
	    pick_session(call, FOR_READING, err) < 0)
		return -1;
	return export_session(call, err);
}
