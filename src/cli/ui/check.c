/* The check is "resume --throwaway", so it has that sandbox and leaves as little behind. */
#include "cli/ui/check.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/userns.h"
#include "cli/pick_session.h"
#include "cli/ui/say.h"
#include "review/columns.h"
#include "review/describe.h"
#include "run/checkpoints/forking.h"
#include "run/checkpoints/open.h"
#include "run/dispatch.h"
#include "run/lifecycle.h"
#include "session/moment.h"

/* The launcher is a child of the process outside our namespace, so it has to tell us its id. */
#define TELL_PID_AND_RUN "echo $$ && exec \"$@\" </dev/null"
/* This shell dies of SIGTERM even if the check ignores it, and the sandbox ends with the shell. */
#define RUN_IN_A_CHILD "/bin/sh -c -- \"$1\"; exit"

static volatile sig_atomic_t launcher_pid, ending_signal;

/* Whatever the check makes of a Ctrl-C, it is to end. */
static void end_check(int number)
{
	int code = errno;

	ending_signal = number;
	if (launcher_pid > 0)
		kill(launcher_pid, SIGTERM);
	errno = code;
}

static int start(const struct settings *settings, const struct session *state, int output,
		 struct error *err)
{
	AUTO(mem) char *launcher = dispatch_launcher_path();
	AUTO(strings) struct strings env = {0};

	strings_take(&env, text_format("EPHEMERAL_STATE_DIR=%s", settings->state_dir));
	if (getenv("PATH")) /* all of it, for the command inside */
		strings_take(&env, text_format("PATH=%s", getenv("PATH")));
	strings_take(&env, state->running ? text_format(MOMENT_VARIABLE "=%s", moment_id(state))
					  : text_copy(MOMENT_VARIABLE));

	const struct process process = {
		.argv = (const char *[]){"/bin/sh", "-c", TELL_PID_AND_RUN, "sh", launcher,
					 "resume", state->name, "--throwaway", "--quiet", "--",
					 "/bin/sh", "-c", RUN_IN_A_CHILD, "sh", settings->check,
					 NULL},
		.env = (const char *const *)env.items,
		.fds = {output, output, output}};

	return userns_start_outside(&process, err);
}

/* The first line of the output. Without it, a signal takes effect once the check has ended. */
static pid_t read_pid(int output)
{
	char text[16] = "";

	for (size_t i = 0; i + 1 < sizeof(text); i++)
		if (fd_read(output, &text[i], 1) != 1 || text[i] == '\n')
			break;
	return (pid_t)strtol(text, NULL, 10);
}

static void add_escaped_lines(struct bytes *out, const char *data, size_t size)
{
	for (const char *end = data + size; data < end;) {
		const char *newline = memchr(data, '\n', (size_t)(end - data));

		columns_add_content(out, data, (size_t)((newline ? newline : end) - data));
		bytes_add_text(out, newline ? "\n" : "");
		data = newline ? newline + 1 : end;
	}
}

/* The agent wrote the tests, and they must not paint over the results on a terminal. */
static void pass_on(int output)
{
	bool escapes = isatty(STDERR_FILENO), ends_line = true;
	char block[1 << 16];

	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(output, block, sizeof(block)))) > 0;) {
		AUTO(bytes) struct bytes shown = {0};

		if (escapes)
			add_escaped_lines(&shown, block, (size_t)size);
		else
			bytes_add(&shown, block, (size_t)size);
		fwrite(bytes_text(&shown), 1, shown.size, stderr);
		fflush(stderr);
		ends_line = block[size - 1] == '\n';
	}
	fputs(ends_line ? "" : "\n", stderr);
}

/* With a pipe in place of the terminal, no pager or watch mode waits for a key. */
static int run_and_time(struct check_outcome *result, const struct settings *settings,
			const struct session *state, struct error *err)
{
	int64_t began = clock_monotonic();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	AUTO(fd) int output = ends[0];
	int started = start(settings, state, ends[1], err);

	fd_cleanup(&ends[1]);
	if (started < 0)
		return -1;
	launcher_pid = read_pid(output);
	if (ending_signal)
		end_check(ending_signal);
	pass_on(output);
	launcher_pid = 0;
	result->status = userns_wait_outside();
	result->duration = clock_monotonic() - began;
	result->has_run = true;
	return 0;
}

/* A checkpoint lacks the bulk that git ignores. As in a fork, it gets the session's present one. */
static int open_with_ignored(struct session *copy, const struct session *checkpoint,
			     struct error *err)
{
	AUTO(session) struct session now = SESSION_INIT;
	uint64_t number = strtoull(checkpoint->checkpoint + 1, NULL, 10);

	if (session_open(&now, checkpoint->store, checkpoint->name, err) < 0 ||
	    pick_refresh(&now, err) < 0 ||
	    open_checkpoint(copy, session_lasting(&now), number, NULL, OPENED_WHOLE, err) < 0)
		return -1;
	return session_is_held(&now) ? 0 : forking_bring_ignored(copy, &now, err);
}

static int run_on_state(struct check_outcome *result, const struct settings *settings,
			const struct session *state, struct error *err)
{
	AUTO(session) struct session copy = SESSION_INIT;

	if (state->checkpoint && open_with_ignored(&copy, state, err) < 0)
		return -1;
	return ending_signal
		       ? 0
		       : run_and_time(result, settings, state->checkpoint ? &copy : state, err);
}

/*
 * A signal may have killed the launcher while it made or removed its throwaway. Loading one that
 * has lost its owner removes it. Whatever this misses, list or gc removes.
 */
static void remove_remains(const struct store *store)
{
	AUTO(strings) struct strings names = {0};
	struct error ignored;

	best_effort(store_list(store, &names, &ignored));
	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, store, *name, &ignored) < 0)
			continue;
		if (session_load(&session, &ignored) < 0)
			session_remove_if_unrecorded(&session);
		else if (session.is_throwaway)
			best_effort(lifecycle_load(&session, &ignored));
	}
	best_effort(store_empty_trash(store, &ignored));
}

int check_is_possible(const struct session *state, struct error *err)
{
	return state->checkpoint ? 0 : pick_check_pending(state, err);
}

void check_catch_signals(void)
{
	static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	const struct sigaction end = {.sa_handler = end_check, .sa_flags = SA_RESTART};
	struct sigaction usual;

	for (size_t i = 0; i < LENGTH(ending); i++)
		if (sigaction(ending[i], NULL, &usual) == 0 && usual.sa_handler != SIG_IGN)
			sigaction(ending[i], &end, NULL);
}

int check_interruption(void)
{
	return ending_signal ? 128 + ending_signal : 0;
}

int check_run(struct check_outcome *result, const struct settings *settings,
	      const struct session *state, struct error *err)
{
	AUTO(mem) char *name = describe_state(state);

	if (ending_signal)
		return check_interruption();
	if (!settings->quiet)
		say("checking %s", name);
	if (run_on_state(result, settings, state, err) < 0)
		return error_prefix(err, "cannot check %s", name);
	if (ending_signal)
		remove_remains(state->store);
	return check_interruption();
}
