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
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/userns.h"
#include "sandbox/channel.h"
#include "sandbox/confine.h"
#include "sandbox/exec/server.h"
#include "sandbox/job.h"
#include "sandbox/limits.h"
#include "sandbox/notify.h"
#include "sandbox/pause/pause.h"
#include "sandbox/remedy.h"
#include "sandbox/root/root.h"
#include "sandbox/tty/streams.h"

/* Between the SIGTERM of a timeout and its SIGKILL. */
#define GRACE (2 * SECOND)

struct init {
	struct job job;
	int64_t deadline; /* monotonic; 0: none */
	bool timed_out;
	struct limits limits;
	struct covers covers;
	int pauses[2]; /* a socket pair, by which keepers pass on those who want a pause */
};

static int raise_loopback(struct error *err)
{
	AUTO(fd) int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};

	if (fd >= 0 && ioctl(fd, SIOCSIFFLAGS, &request) == 0)
		return 0;
	(void)error_errno(err, "cannot bring up the sandbox's loopback interface");
	return err->code == EPERM || err->code == EACCES ? remedy_for_namespaces(err)
							 : remedy_for_network(err);
}

static int claim_namespaces(const struct init_task *launch, struct error *err)
{
	const char *hostname = launch->sandbox->hostname;

	if (userns_map_ids(launch->uid, launch->gid, err) < 0)
		return remedy_for_namespaces(err);
	/* Only now: the files that take the maps belong to root once we are not dumpable. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || setsid() < 0 ||
	    sethostname(hostname, strlen(hostname)) < 0) {
		(void)error_errno(err, "cannot set up the sandbox's namespaces");
		return remedy_for_namespaces(err);
	}
	return launch->sandbox->host_network ? 0 : raise_loopback(err);
}

static void close_inherited(const struct init_task *launch)
{
	const struct sandbox *sandbox = launch->sandbox;
	int kept[3 + SANDBOX_SERVICE_LIMIT] = {launch->channel, launch->exec_socket,
					       sandbox->alive_fd};

	for (size_t i = 0; i < sandbox->service_count; i++)
		kept[3 + i] = sandbox->services[i].fd;
	fd_close_others(kept, 3 + sandbox->service_count);
}

static int begin_services(const struct sandbox *sandbox, struct error *err)
{
	for (size_t i = 0; i < sandbox->service_count; i++) {
		const struct sandbox_service *service = &sandbox->services[i];

		if (service->begin && service->begin(service->fd, err) < 0)
			return -1;
	}
	return 0;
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

/* Gives whether there is one. */
static int start_listener(const struct init_task *launch, struct error *err)
{
	const struct sandbox *sandbox = launch->sandbox;

	bool is_wanted = sandbox->rename_helper || sandbox->on_missing;

	if (is_wanted && notify_start(sandbox, launch->channel) == 0)
		return 1;
	if (!sandbox->on_missing) {
		if (is_wanted)
			channel_send(launch->channel, MESSAGE_NO_RENAME_HELPER, errno, -1);
		if (sandbox->on_listen)
			sandbox->on_listen(true);
		return 0;
	}
	if (errno != EBUSY)
		return error_errno(err, "--trace cannot have a seccomp listener");
	(void)error_set(err,
			"--trace needs a seccomp listener, and an outer sandbox has the only one");
	return error_hint(err, "if that is ephemeral, start it with --no-rename-helper");
}

static int set_up(struct init *init, const struct init_task *launch, struct error *err)
{
	mode_t mask = umask(022);

	if (resources_enter(launch->resources, launch->sandbox, err) < 0 ||
	    claim_namespaces(launch, err) < 0 || streams_take(launch, err) < 0)
		return -1;
	close_inherited(launch);
	if (begin_services(launch->sandbox, err) < 0 || limits_prepare(&init->limits, err) < 0 ||
	    root_enter(launch->sandbox, &init->limits.storage, &init->covers, err) < 0 ||
	    start_services(launch->sandbox, err) < 0 || limits_impose(&init->limits, err) < 0)
		return -1;
	umask(mask);
	/* Before the terminal goes raw, since the launcher prints a line. */
	int has_listener = start_listener(launch, err);

	if (has_listener < 0)
		return -1;
	return confine_descendants(launch->sandbox->host_network, has_listener, err);
}

static int start_command(struct init *init, const struct init_task *launch, struct error *err)
{
	if (launch->exec_socket >= 0 &&
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, init->pauses) < 0)
		return error_errno(err, "cannot make a socket pair");
	if (job_start(&init->job, launch, err) < 0)
		return -1;
	if (launch->sandbox->timeout > 0)
		init->deadline = clock_monotonic() + launch->sandbox->timeout;
	return 0;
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
	channel_send(init->job.channel, MESSAGE_LIMIT, LIMIT_TIME, -1);
	kill(-1, SIGTERM);
	kill(-1, SIGCONT);
	init->timed_out = true;
	init->deadline = clock_monotonic() + GRACE;
	return (int)(GRACE / millisecond);
}

/* The command must not go on with a file in sight that it was never to see. */
static void keep_covered(struct init *init)
{
	struct error err;

	if (covers_renew(&init->covers, &err) == 0)
		return;
	kill(-1, SIGKILL);
	channel_send_path(init->job.channel, MESSAGE_KILLED, 0, err.message);
}

static void serve_pause(const struct init *init, const struct layout *layout)
{
	struct message message;
	AUTO(fd) int channel = -1;

	if (!channel_receive(init->pauses[0], &message, &channel) || channel < 0)
		return;
	if (message.value == PAUSE_REFRESH)
		pause_serve_refresh(channel, layout);
	else
		pause_serve(channel, init->job.channel);
}

static void supervise(struct init *init, const struct init_task *launch)
{
	int status = -1;

	while (status < 0) {
		struct pollfd fds[] = {{.fd = init->job.channel, .events = POLLIN},
				       {.fd = init->job.children, .events = POLLIN},
				       {.fd = launch->exec_socket, .events = POLLIN},
				       {.fd = init->covers.inotify, .events = POLLIN},
				       {.fd = init->pauses[0], .events = POLLIN}};

		if ((poll(fds, LENGTH(fds), keep_time(init)) < 0 && errno != EINTR) ||
		    (fds[0].revents && !job_obey(&init->job)))
			return;
		if (fds[3].revents)
			keep_covered(init);
		if (fds[1].revents)
			status = job_reap(&init->job);
		else if (fds[2].revents)
			exec_server_admit(launch, init->pauses[1]);
		else if (fds[4].revents)
			serve_pause(init, launch->sandbox->layout);
	}
	limits_check(&init->limits);
	channel_send(init->job.channel, MESSAGE_ENDED, status, -1);
}

/*
 * The kernel also kills all processes when init ends, but only after closing alive_fd, which says
 * that they are gone.
 */
static void end_everything(void)
{
	kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
		continue;
}

void init_main(const struct init_task *launch)
{
	struct init init = {.limits = {.sandbox = launch->sandbox,
				       .resources = launch->resources,
				       .channel = launch->channel},
			    .covers.inotify = -1,
			    .pauses = {-1, -1}};
	struct error err = {0};

	if (set_up(&init, launch, &err) < 0 || start_command(&init, launch, &err) < 0) {
		channel_send_error(launch->channel, &err);
		_exit(STATUS_FAILED);
	}
	supervise(&init, launch);
	end_everything();
	if (launch->sandbox->ends_in_discard && notify_try_to_stop())
		shutdown(launch->channel, SHUT_WR);
	_exit(0);
}
