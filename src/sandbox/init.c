/*
 * Sets the sandbox up, starts the command and reaps. It keeps its capabilities and is not
 * dumpable, so the command can neither trace it nor read its memory, environment or descriptors.
 */
#include "sandbox/init.h"

#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/owner.h"
#include "sandbox/channel.h"
#include "sandbox/command.h"
#include "sandbox/limits.h"
#include "sandbox/listener.h"
#include "sandbox/remedy.h"
#include "sandbox/root.h"
#include "sandbox/streams.h"

/* Between the SIGTERM of a timeout and its SIGKILL. */
#define GRACE (2 * SECOND)

struct init {
	int channel;
	int children; /* a signalfd for SIGCHLD */
	int terminal; /* the pty's slave, or -1 */
	pid_t command;
	pid_t foreground; /* the group that gets the terminal when the launcher has the real one */
	int64_t deadline; /* monotonic; 0: none */
	bool timed_out;
	struct limits limits;
};

static int raise_loopback(struct error *err)
{
	AUTO(fd) int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
		return error_errno(err, "cannot bring up the sandbox's loopback interface");
	return 0;
}

static int claim_namespaces(const struct launch *launch, struct error *err)
{
	const char *hostname = launch->sandbox->hostname;

	if (owner_map_ids(launch->uid, launch->gid, err) < 0)
		return remedy_for_namespaces(err);
	/* Only now: the files that take the maps belong to root once we are not dumpable. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || setsid() < 0 ||
	    sethostname(hostname, strlen(hostname)) < 0) {
		(void)error_errno(err, "cannot set up the sandbox's namespaces");
		return remedy_for_namespaces(err);
	}
	return launch->sandbox->host_network ? 0 : raise_loopback(err);
}

static void close_inherited(const struct launch *launch)
{
	const struct sandbox *sandbox = launch->sandbox;
	int kept[2 + SANDBOX_SERVICE_LIMIT] = {launch->channel, sandbox->alive_fd};

	for (size_t i = 0; i < sandbox->service_count; i++)
		kept[2 + i] = sandbox->services[i].fd;
	fd_close_others(kept, 2 + sandbox->service_count);
}

static int start_services(const struct sandbox *sandbox, struct error *err)
{
	for (size_t i = 0; i < sandbox->service_count; i++) {
		const struct sandbox_service *service = &sandbox->services[i];

		if (service->start(service->fd, service->context, err) < 0)
			return -1;
	}
	return 0;
}

static int start_listener(const struct launch *launch, struct error *err)
{
	const struct sandbox *sandbox = launch->sandbox;

	if ((!sandbox->rename_helper && !sandbox->on_missing) ||
	    listener_start(sandbox, launch->channel) == 0)
		return 0;
	if (!sandbox->on_missing) {
		channel_send(launch->channel, MESSAGE_NO_RENAME_HELPER, errno, -1);
		return 0;
	}
	if (errno != EBUSY)
		return error_errno(err, "--trace cannot have a seccomp listener");
	(void)error_set(err,
			"--trace needs a seccomp listener, and an outer sandbox has the only one");
	return error_hint(err, "if that is ephemeral, start it with --no-rename-helper");
}

static int set_up(struct init *init, const struct launch *launch, struct error *err)
{
	mode_t mask = umask(022);

	if (claim_namespaces(launch, err) < 0 || streams_take(launch, err) < 0)
		return -1;
	close_inherited(launch);
	if (limits_prepare(&init->limits, err) < 0 ||
	    root_enter(launch->sandbox, &init->limits.storage, err) < 0 ||
	    start_services(launch->sandbox, err) < 0 || limits_impose(&init->limits, err) < 0)
		return -1;
	umask(mask);
	/* Before the terminal goes raw, since the launcher prints a line. */
	if (start_listener(launch, err) < 0)
		return -1;
	if (launch->terminal.wanted && (init->terminal = streams_open_terminal(launch, err)) < 0)
		return -1;
	return 0;
}

static int start_command(struct init *init, const struct launch *launch, struct error *err)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	init->children = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	if (init->children < 0 || (init->command = fork()) < 0)
		return error_errno(err, "cannot start a process in the sandbox");
	if (init->command == 0)
		command_exec(launch, init->terminal);
	/* Both sides do this, so that the group exists whichever of them runs first. */
	setpgid(init->command, init->command);
	init->foreground = init->command;
	if (launch->sandbox->timeout > 0)
		init->deadline = clock_monotonic() + launch->sandbox->timeout;
	for (int fd = 0; fd < 3; fd++)
		close(fd);
	return 0;
}

/* Behind init's own group, a command that touches the terminal stops, and so tells of its wish. */
static void set_foreground(struct init *init, bool granted)
{
	pid_t current = tcgetpgrp(init->terminal);

	if (granted && current == getpid() && tcsetpgrp(init->terminal, init->foreground) < 0)
		tcsetpgrp(init->terminal, init->command);
	if (!granted && current > 0 && current != getpid()) {
		init->foreground = current;
		tcsetpgrp(init->terminal, getpid());
	}
}

/* Gives false once the launcher is gone. */
static bool obey(struct init *init)
{
	struct message message;

	if (!channel_receive(init->channel, &message, NULL))
		return false;
	if (message.kind == MESSAGE_FOREGROUND) {
		set_foreground(init, message.value);
	} else {
		pid_t group = getpgid(init->command);

		kill(group > 1 ? -group : init->command, message.value);
	}
	return true;
}

/* Gives false once the command has ended. */
static bool reap(const struct init *init)
{
	struct signalfd_siginfo info;
	int status;

	while (read(init->children, &info, sizeof(info)) > 0)
		continue;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
		if (pid != init->command)
			continue;
		if (!WIFSTOPPED(status)) {
			limits_check(&init->limits);
			channel_send(init->channel, MESSAGE_ENDED, process_status(status), -1);
			return false;
		}
		channel_send(init->channel, MESSAGE_STOPPED, WSTOPSIG(status), -1);
	}
	return true;
}

/* Gives the milliseconds until it must be called again, or -1. */
static int keep_time(struct init *init)
{
	const int64_t millisecond = SECOND / 1000, longest = 3600 * SECOND;
	int64_t left = init->deadline - clock_monotonic();

	if (init->deadline == 0)
		return -1;
	if (left > 0)
		return (int)((left < longest ? left : longest) / millisecond) + 1;
	if (init->timed_out) {
		kill(-1, SIGKILL);
		return -1;
	}
	channel_send(init->channel, MESSAGE_LIMIT, LIMIT_TIME, -1);
	kill(-1, SIGTERM);
	kill(-1, SIGCONT);
	init->timed_out = true;
	init->deadline = clock_monotonic() + GRACE;
	return (int)(GRACE / millisecond);
}

static void supervise(struct init *init)
{
	for (;;) {
		struct pollfd fds[] = {{.fd = init->channel, .events = POLLIN},
				       {.fd = init->children, .events = POLLIN}};

		if (poll(fds, LENGTH(fds), keep_time(init)) < 0 && errno != EINTR)
			return;
		if ((fds[0].revents && !obey(init)) || (fds[1].revents && !reap(init)))
			return;
	}
}

/* The kernel would do this too, but only after closing alive_fd. */
static void end_everything(void)
{
	kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
		continue;
}

void init_main(const struct launch *launch)
{
	struct init init = {.channel = launch->channel,
			    .children = -1,
			    .terminal = -1,
			    .limits = {.sandbox = launch->sandbox, .channel = launch->channel}};
	struct error err = {0};

	if (set_up(&init, launch, &err) < 0 || start_command(&init, launch, &err) < 0) {
		channel_send_error(init.channel, &err);
		_exit(STATUS_FAILED);
	}
	supervise(&init);
	end_everything();
	_exit(0);
}
