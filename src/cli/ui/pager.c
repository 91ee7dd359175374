#include "cli/ui/pager.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/notice.h"
#include "base/programs.h"
#include "base/userns.h"
#include "cli/ui/output.h"

/* Asked from "/", git reads the user's own config and no repository's. */
static char *pager_of_git(void)
{
	AUTO(bytes) struct bytes answer = {0};
	struct process git = PROCESS_INIT;
	struct error unused;

	git.argv = (const char *[]){"git", "config", "--get", "core.pager", NULL};
	git.env = (const char *[]){"GIT_DIR", "GIT_WORK_TREE", NULL};
	git.dir = "/";
	if (process_capture(&git, NULL, &answer, NULL, &unused) != 0)
		return NULL;
	return text_copy_n(bytes_text(&answer), strcspn(bytes_text(&answer), "\n"));
}

static char *pager_command(void)
{
	char *command = text_copy_optional(getenv("EPHEMERAL_PAGER"));

	if (!command)
		command = text_copy_optional(getenv("GIT_PAGER"));
	if (!command)
		command = pager_of_git();
	if (!command)
		command = text_copy_optional(getenv("PAGER"));
	AUTO(mem) char *distrusted = command ? programs_find_distrusted(command) : NULL;

	if (distrusted) {
		notice("your pager is not used, because a session can write to %s", distrusted);
		free(command);
		command = NULL;
	}
	return command ? command : text_copy("command -v less >/dev/null && exec less; exec cat");
}

static int start(const char *command, FILE **out, struct error *err)
{
	struct process process = PROCESS_INIT;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	AUTO(fd) int reader = ends[0];
	AUTO(fd) int writer = ends[1];

	process.argv = (const char *[]){"/bin/sh", "-c", command, NULL};
	process.env = (const char *[]){getenv("LESS") ? NULL : "LESS=FRX", NULL};
	process.dir = "/"; /* an interpreter would load modules from the workspace */
	process.fds[0] = reader;
	if (userns_start_outside(&process, err) < 0)
		return -1;
	*out = fdopen(fd_take(&writer), "w");
	if (!*out)
		mem_exhausted();
	return 0;
}

int pager_open(struct pager *pager, struct error *err)
{
	AUTO(mem) char *command = isatty(STDOUT_FILENO) ? pager_command() : NULL;
	const struct sigaction ignore = {.sa_handler = SIG_IGN};

	pager->out = stdout;
	if (!command || !*command || text_equal(command, "cat"))
		return 0;
	fflush(NULL);
	if (start(command, &pager->out, err) < 0)
		return -1;
	/* The keyboard is the pager's now, and it may quit before it has read everything. */
	sigaction(SIGPIPE, &ignore, &pager->on_pipe);
	sigaction(SIGINT, &ignore, &pager->on_interrupt);
	sigaction(SIGQUIT, &ignore, &pager->on_quit);
	return 0;
}

int pager_close(struct pager *pager, struct error *err)
{
	if (pager->out == stdout)
		return output_flush(err);
	fclose(pager->out);

	int status = userns_wait_outside();

	sigaction(SIGPIPE, &pager->on_pipe, NULL);
	sigaction(SIGINT, &pager->on_interrupt, NULL);
	sigaction(SIGQUIT, &pager->on_quit, NULL);
	if (status != STATUS_CANNOT_RUN && status != STATUS_NOT_FOUND)
		return 0;
	error_fill(err, STATUS_FAILED, 0, "the pager could not be run, so nothing was shown");
	return error_hint(err, "name another in EPHEMERAL_PAGER, or none: EPHEMERAL_PAGER=cat");
}
