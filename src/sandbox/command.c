#include "sandbox/command.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "sandbox/channel.h"
#include "sandbox/confine.h"
#include "sandbox/trace/lookups.h"

/* An attached command inherits what is ignored, as under nohup. SIGPIPE is ignored only for us. */
static void reset_signals(bool attached)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (sigaction(number, NULL, &action) < 0 || action.sa_handler == SIG_DFL)
			continue;

		bool stays_ignored = action.sa_handler == SIG_IGN && attached && number != SIGPIPE;

		if (!stays_ignored)
			signal(number, SIG_DFL);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static int prepare(const struct init_task *launch, int terminal, struct error *err)
{
	const struct sandbox *sandbox = launch->sandbox;

	if (setpgid(0, 0) < 0 ||
	    (terminal >= 0 && launch->terminal.at_once && tcsetpgrp(terminal, getpid()) < 0))
		return error_errno(err, "cannot give the command a process group");
	fd_close_others(&launch->channel, 1);
	if (confine_drop_capabilities(err) < 0)
		return -1;
	if (chdir(sandbox->cwd) < 0)
		return error_errno(err, "cannot enter %s in the sandbox", sandbox->cwd);
	clock_wait_for_file_time(sandbox->not_before);
	reset_signals(sandbox->attached);
	return 0;
}

static void explain_failure(const char *program, struct error *err)
{
	int code = errno;

	if (code != ENOENT && code != ENOTDIR) {
		error_fill(err, STATUS_CANNOT_RUN, code, "cannot run %s", program);
	} else if (strchr(program, '/') && access(program, F_OK) == 0) {
		error_fill(err, STATUS_NOT_FOUND, 0, "%s: its interpreter was not found", program);
		error_add_hint(err, "if that is installed, show its directory with --ro DIR");
	} else {
		error_fill(err, STATUS_NOT_FOUND, 0, "%s: command not found", program);
	}
}

static void trace_failure(const struct init_task *launch)
{
	const struct sandbox *sandbox = launch->sandbox;
	AUTO(mem) char *path = path_absolute(sandbox->cwd, sandbox->argv[0]);

	if (sandbox->on_missing && strchr(sandbox->argv[0], '/'))
		lookups_check_program(&(struct lookups){sandbox->layout, -1, launch->channel},
				      path);
}

void command_exec(const struct init_task *launch, int terminal)
{
	const struct sandbox *sandbox = launch->sandbox;
	struct error err = {0};

	if (prepare(launch, terminal, &err) == 0) {
		/* execvp searches the PATH of environ. */
		environ = (char **)sandbox->env;
		execvp(sandbox->argv[0], (char *const *)sandbox->argv);
		explain_failure(sandbox->argv[0], &err);
		trace_failure(launch);
	}
	channel_send_error(launch->channel, &err);
	_exit(err.status);
}
