#include "cli/ui/scan.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/path_arguments.h"
#include "run/adopting.h"
#include "run/lifecycle.h"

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

int scan_changes(struct changes *changes, struct session *session, struct error *err)
{
	const struct sigaction show = {.sa_handler = show_waiting, .sa_flags = SA_RESTART};
	struct sigaction usual;

	changes_cleanup(changes);
	if (!isatty(STDERR_FILENO))
		return adopting_read_changes(changes, session, err);
	is_waiting_shown = false;
	sigaction(SIGALRM, &show, &usual);
	alarm(1);

	int result = adopting_read_changes(changes, session, err);

	alarm(0);
	sigaction(SIGALRM, &usual, NULL);
	if (is_waiting_shown)
		fprintf(stderr, "\r%*s\r", (int)strlen(WAITING), "");
	return result;
}

int scan_select(struct selection *selection, const struct changes *changes,
		const struct settings *settings, struct error *err)
{
	AUTO(strings) struct strings paths = {0};

	path_arguments_find(settings, changes, &paths);
	*selection = selection_new(changes, paths.count == 0);
	/* A commit's plan adds the other halves of renames itself, and says so. */
	if (settings->verb == VERB_COMMIT)
		return selection_add_paths(selection, &paths, err);
	return selection_show_paths(selection, &paths, err);
}
