#include "base/process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/programs.h"

static bool is_overridden(const char *variable, const char *const *changes)
{
	size_t length = strcspn(variable, "=");

	for (; changes && *changes; changes++)
		if (strcspn(*changes, "=") == length && strncmp(*changes, variable, length) == 0)
			return true;
	return false;
}

static void build_environment(const char *const *wanted, struct strings *env)
{
	AUTO(strings) struct strings cleaning = {0};
	AUTO(strings) struct strings changes = {0};

	programs_clean_environment(&cleaning);
	strings_add_all(&changes, wanted);
	ARRAY_EACH(change, &cleaning)
		if (!is_overridden(*change, wanted))
			strings_add(&changes, *change);
	for (char **variable = environ; *variable; variable++)
		if (!is_overridden(*variable, (const char *const *)changes.items))
			strings_add(env, *variable);
	ARRAY_EACH(change, &changes)
		if (strchr(*change, '='))
			strings_add(env, *change);
}

static void describe_signals(const struct process *process, posix_spawnattr_t *attributes)
{
	sigset_t signals;

	sigemptyset(&signals);
	posix_spawnattr_setsigmask(attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGXFSZ);
	posix_spawnattr_setsigdefault(attributes, &signals);
	posix_spawnattr_setflags(attributes,
				 (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
					 (process->detached ? POSIX_SPAWN_SETSID : 0)));
}

pid_t process_start(const struct process *process, struct error *err)
{
	AUTO(strings) struct strings env = {0};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	const char *name = process->argv[0];
	AUTO(mem) char *program = strchr(name, '/') ? text_copy(name) : programs_find(name);
	pid_t pid;

	if (!program) {
		errno = ENOENT;
		return error_errno(err, "cannot run %s", name);
	}

	build_environment(process->env, &env);
	posix_spawnattr_init(&attributes);
	describe_signals(process, &attributes);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++)
		if (process->fds[fd] >= 0)
			posix_spawn_file_actions_adddup2(&actions, process->fds[fd], fd);
	if (process->dir)
		posix_spawn_file_actions_addchdir_np(&actions, process->dir);

	int code = posix_spawn(&pid, program, &actions, &attributes, (char *const *)process->argv,
			       env.items);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = code;
	return code ? error_errno(err, "cannot run %s", name) : pid;
}

int process_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int process_wait(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return STATUS_FAILED;
	return process_status(status);
}

static int collect(int fd, struct bytes *out)
{
	if (!out)
		return 0;
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : fd_read_all(fd, SIZE_MAX, out);
}

/* Files in memory, not pipes: nothing can block, and a child that outlives us has all its input. */
int process_capture(const struct process *process, const struct bytes *input, struct bytes *out,
		    struct bytes *complaint, struct error *err)
{
	AUTO(fd) int in = fd_from_memory(input ? input->data : "", input ? input->size : 0);
	AUTO(fd) int output = fd_from_memory("", 0);
	AUTO(fd) int errors = fd_from_memory("", 0);
	struct process redirected = *process;

	if (in < 0 || output < 0 || errors < 0)
		return error_errno(err, "cannot run %s", process->argv[0]);
	memcpy(redirected.fds, (int[]){in, output, errors}, sizeof(redirected.fds));

	pid_t pid = process_start(&redirected, err);

	if (pid < 0)
		return -1;

	int status = process_wait(pid);

	if (collect(output, out) < 0 || collect(errors, complaint) < 0)
		return error_errno(err, "cannot read what %s printed", process->argv[0]);
	return status;
}

int process_call(int (*work)(void *context, struct error *err), void *context, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	AUTO(fd) int reader = ends[0];
	AUTO(fd) int writer = ends[1];

	fflush(NULL);

	pid_t pid = fork();

	if (pid < 0)
		return error_errno(err, "cannot start a process");
	if (pid == 0) {
		int result = work(context, err);

		if (result >= 0 && failure_check(err) < 0)
			result = -1;
		/* Without the error, the parent still has the status. */
		if (result < 0)
			best_effort(fd_write(writer, err, sizeof(*err)));
		fflush(NULL);
		_exit(result < 0 ? STATUS_FAILED : result);
	}
	fd_cleanup(&writer);

	bool reported = fd_read(reader, err, sizeof(*err)) == (long)sizeof(*err);
	int status = process_wait(pid);

	if (reported)
		return -1;
	return status <= 100 ? status
			     : error_set(err, "a helper process ended with status %d", status);
}
