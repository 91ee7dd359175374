#include "cli/ui/scan.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/process.h"
#include "changes/selection.h"

enum {
	TICK_MS = 1000
};

struct ticker {
	pid_t pid;
	int leash;
};

/* A process of its own goes on while we only wait for git. It ends when the leash is closed. */
static __attribute__((noreturn)) void tick(const char *work, int leash)
{
	struct pollfd end = {.fd = leash, .events = POLLIN};
	int seconds = 0, width = 0;

	fd_close_others(&leash, 1);
	while (poll(&end, 1, TICK_MS) == 0)
		width = dprintf(STDERR_FILENO, "\r%s: %ds", work, ++seconds);
	if (width > 0)
		dprintf(STDERR_FILENO, "\r%*s\r", width, "");
	_exit(0);
}

static struct ticker ticker_start(const char *work)
{
	int ends[2];

	if (!isatty(STDERR_FILENO) || pipe2(ends, O_CLOEXEC) < 0)
		return (struct ticker){.pid = -1, .leash = -1};

	pid_t pid = fork();

	if (pid == 0)
		tick(work, ends[0]);
	close(ends[0]);
	return (struct ticker){.pid = pid, .leash = ends[1]};
}

static void ticker_cleanup(struct ticker *ticker)
{
	fd_cleanup(&ticker->leash);
	if (ticker->pid > 0)
		process_wait(ticker->pid);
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
	AUTO(ticker) struct ticker ticker = ticker_start("reading the changes");

	return scan_quietly(call, err);
}
