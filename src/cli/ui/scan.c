#include "cli/ui/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "changes/selection.h"

#define WAITING "reading the changes: please wait"

static volatile sig_atomic_t is_waiting_shown;

/* A signal handler, since the time may pass in one long wait for git. */
static void show_waiting(int signal_number)
{
	int code = errno;

	(void)signal_number;
	is_waiting_shown = write(STDERR_FILENO, WAITING, strlen(WAITING)) > 0;
	errno = code;
}

int scan_quietly(struct invocation *call, struct error *err)
{
	AUTO(strings) struct strings paths = {0};

	if (strings_contain(&call->settings.rest, ""))
		return error_set(err, "a path is empty");
	changes_cleanup(&call->changes);
	if (changes_read(&call->changes, &call->session, err) < 0)
		return -1;
	pick_paths(call, &paths);
	if (paths.count == 0)
		return 0;
	if (selection_by_paths(&call->changes, &paths, err) < 0)
		return -1;
	/* A commit's plan adds them itself, and says so. */
	if (call->settings.verb != VERB_COMMIT)
		selection_add_renames(&call->changes);
	return 0;
}

int scan_changes(struct invocation *call, struct error *err)
{
	const struct sigaction show = {.sa_handler = show_waiting, .sa_flags = SA_RESTART};
	struct sigaction usual;

	if (!isatty(STDERR_FILENO))
		return scan_quietly(call, err);
	is_waiting_shown = false;
	sigaction(SIGALRM, &show, &usual);
	alarm(1);

	int result = scan_quietly(call, err);

	alarm(0);
	sigaction(SIGALRM, &usual, NULL);
	if (is_waiting_shown)
		fprintf(stderr, "\r%*s\r", (int)strlen(WAITING), "");
	return result;
}
