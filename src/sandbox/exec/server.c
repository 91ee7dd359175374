/*
 * Init forks a keeper for each guest, so the guest inherits all that confines the first command,
 * and no process enters the namespaces from outside. The keeper leads the guest's terminal session.
 * It has a copy of init's memory, so like init it keeps its capabilities and is not dumpable.
 */
#include "sandbox/exec/server.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/fd.h"
#include "sandbox/channel.h"
#include "sandbox/exec/request.h"
#include "sandbox/job.h"

/* Init has closed 0 to 2, so anything may be there by now. The two that are kept get new numbers.
 */
static int clear_descriptors(int *channel, int *to_init)
{
	*channel = fcntl(*channel, F_DUPFD_CLOEXEC, 3);
	*to_init = fcntl(*to_init, F_DUPFD_CLOEXEC, 3);
	fd_close_others((const int[]){*channel, *to_init}, 2);
	for (int fd = 0; fd < 3; fd++) {
		close(fd);
		if (open("/dev/null", O_RDWR) != fd)
			return -1;
	}
	return *channel < 0 || *to_init < 0 ? -1 : 0;
}

static int check_pass(int channel, const struct stat *outside, struct error *err)
{
	struct message message;
	AUTO(fd) int pass = -1;
	struct stat shown;

	if (!channel_receive(channel, &message, &pass) || message.kind != MESSAGE_KNOCK ||
	    fstat(pass, &shown) < 0 || shown.st_dev != outside->st_dev ||
	    shown.st_ino != outside->st_ino)
		return error_set(err,
				 "a session cannot be entered from another sandbox or container");
	if (message.value != CHANNEL_VERSION)
		return error_set(err, "the session runs under another version of ephemeral");
	return 0;
}

/* Gives 1, or 0 if a pause is wanted instead. */
static int receive_exec_request(int channel, struct exec_request *exec_request, struct error *err)
{
	for (;;) {
		struct message message;
		AUTO(fd) int fd = -1;

		if (!channel_receive(channel, &message, &fd))
			return error_set(err, "no command came");
		if (message.kind == MESSAGE_PAUSE)
			return 0;
		if (message.kind == MESSAGE_EXEC_REQUEST &&
		    exec_request_read(exec_request, fd) == 0)
			return 1;
		if (message.kind != MESSAGE_STREAM || (unsigned)message.value > 2 ||
		    dup2(fd, message.value) < 0)
			return error_errno(err, "cannot pass the command to the sandbox");
	}
}

static void merge_variables(struct strings *env, const char *const *base,
			    const struct exec_request *exec_request)
{
	for (; *base; base++) {
		AUTO(mem) char *name = text_copy_n(*base, strcspn(*base, "="));

		if (!strings_contain(&exec_request->env, name))
			strings_add(env, *base);
	}
	ARRAY_EACH(variable, &exec_request->env)
		if (strchr(*variable, '='))
			environment_allow(env, *variable);
	environment_set(env, "PWD", exec_request->cwd);
}

/* If the launcher goes first, it was killed, and the command shares that fate. */
static void supervise(struct job *job)
{
	int status = -1;

	while (status < 0) {
		struct pollfd fds[] = {{.fd = job->channel, .events = POLLIN},
				       {.fd = job->children, .events = POLLIN}};

		if ((poll(fds, LENGTH(fds), -1) < 0 && errno != EINTR) ||
		    (fds[0].revents && !job_obey(job))) {
			job_signal(job, SIGKILL);
			return;
		}
		if (fds[1].revents)
			status = job_reap(job);
	}
	channel_send(job->channel, MESSAGE_ENDED, status, -1);
}

static int pass_to_init(int channel, int to_init)
{
	struct message message;

	channel_send(channel, MESSAGE_ADMITTED, 0, -1);
	if (channel_receive(channel, &message, NULL))
		channel_send(to_init, MESSAGE_PAUSE, message.value, channel);
	return 0;
}

static int keep(const struct init_task *first, int channel, int to_init, struct error *err)
{
	AUTO(exec_request) struct exec_request exec_request = {0};
	AUTO(strings) struct strings env = {0};
	struct sandbox sandbox = *first->sandbox;
	struct job job;

	if (check_pass(channel, &first->outside, err) < 0)
		return -1;

	int has_request = receive_exec_request(channel, &exec_request, err);

	if (has_request <= 0)
		return has_request < 0 ? -1 : pass_to_init(channel, to_init);
	if (setsid() < 0)
		return error_errno(err, "cannot give the command a session");
	exec_request_adopt_process_state(&exec_request);
	merge_variables(&env, sandbox.env, &exec_request);
	sandbox.argv = (const char *const *)exec_request.argv.items;
	sandbox.env = (const char *const *)env.items;
	sandbox.cwd = exec_request.cwd;
	sandbox.on_missing = NULL; /* the listener still tells the first launcher */

	struct init_task launch = {.sandbox = &sandbox,
				   .channel = channel,
				   .terminal = exec_request.process_state.terminal};

	channel_send(channel, MESSAGE_ADMITTED, 0, -1);
	if (job_start(&job, &launch, err) < 0)
		return -1;
	supervise(&job);
	return 0;
}

void exec_server_admit(const struct init_task *first, int to_init)
{
	AUTO(fd) int channel = accept4(first->exec_socket, NULL, NULL, SOCK_CLOEXEC);
	pid_t keeper = channel < 0 ? -1 : fork();
	struct error err = {0};

	if (keeper < 0) {
		(void)error_errno(&err, "cannot start a process in the sandbox");
		channel_send_error(channel, &err);
	} else if (keeper == 0) {
		if (clear_descriptors(&channel, &to_init) == 0 &&
		    keep(first, channel, to_init, &err) < 0)
			channel_send_error(channel, &err);
		_exit(0);
	}
}
