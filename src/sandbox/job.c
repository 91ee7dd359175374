#include "sandbox/job.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "sandbox/channel.h"
#include "sandbox/command.h"
#include "sandbox/tty/streams.h"

int job_start(struct job *job, const struct init_task *launch, struct error *err)
{
	sigset_t child;

	*job = (struct job){.channel = launch->channel, .terminal = -1};
	if (launch->terminal.wanted && (job->terminal = streams_open_terminal(launch, err)) < 0)
		return -1;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	job->children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	if (job->children < 0 || (job->command = fork()) < 0)
		return error_errno(err, "cannot start a process in the sandbox");
	if (job->command == 0)
		command_exec(launch, job->terminal);
	/* Both sides do this, so that the group exists whichever of them runs first. */
	setpgid(job->command, job->command);
	job->foreground = job->command;
	for (int fd = 0; fd < 3; fd++)
		close(fd);
	return 0;
}

/*
 * The command starts in a background process group. If it touches the terminal it is stopped, which
 * shows that it wants the terminal.
 */
static void set_foreground(struct job *job, bool granted)
{
	pid_t current = tcgetpgrp(job->terminal);

	if (granted && current == getpid() && tcsetpgrp(job->terminal, job->foreground) < 0)
		tcsetpgrp(job->terminal, job->command);
	if (!granted && current > 0 && current != getpid()) {
		job->foreground = current;
		tcsetpgrp(job->terminal, getpid());
	}
}

void job_signal(const struct job *job, int signal)
{
	pid_t group = getpgid(job->command);

	kill(group > 1 && group != getpid() ? -group : job->command, signal);
}

bool job_obey(struct job *job)
{
	struct message message;

	if (!channel_receive(job->channel, &message, NULL))
		return false;
	if (message.kind == MESSAGE_FOREGROUND)
		set_foreground(job, message.value);
	else
		job_signal(job, message.value);
	return true;
}

int job_reap(const struct job *job)
{
	struct signalfd_siginfo info;
	int status;

	while (read(job->children, &info, sizeof(info)) > 0)
		continue;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
		if (pid != job->command)
			continue;
		if (!WIFSTOPPED(status))
			return process_status(status);
		channel_send(job->channel, MESSAGE_STOPPED, WSTOPSIG(status), -1);
	}
	return -1;
}
