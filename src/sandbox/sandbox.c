/* Starts init in new namespaces, and waits for its end. */
#include "sandbox/sandbox.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/process.h"
#include "sandbox/exec/socket.h"
#include "sandbox/init.h"
#include "sandbox/launcher.h"
#include "sandbox/remedy.h"
#include "sandbox/resources/resources.h"

/* Like fork, but the child's end raises no SIGCHLD, so the caller's handling of it is moot. */
static pid_t clone_into_namespaces(bool host_network)
{
	unsigned long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC |
			      CLONE_NEWUTS | CLONE_NEWCGROUP | (host_network ? 0 : CLONE_NEWNET);

#ifdef __s390__
	return (pid_t)syscall(SYS_clone, NULL, flags, NULL, NULL, NULL);
#else
	return (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, NULL);
#endif
}

/* Whether it is only the network namespace that this machine refuses. Keeps errno. */
static bool can_do_without_network(void)
{
	int code = errno;
	pid_t child = clone_into_namespaces(true);

	if (child == 0)
		_exit(0);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, __WALL));
	errno = code;
	return child > 0;
}

static pid_t start_init(struct launcher *launcher, struct init_task *launch, struct error *err)
{
	sigset_t all, before;
	int ends[2];

	if (launch->exec_socket >= 0 && stat(EXEC_SOCKET_PASS, &launch->outside) < 0)
		launch->outside = (struct stat){0};
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	launcher->channel = ends[0];
	launch->channel = ends[1];
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t init = clone_into_namespaces(launch->sandbox->host_network);

	if (init == 0)
		init_main(launch);
	fd_cleanup(&launch->channel);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (init > 0)
		return init;
	if (!launch->sandbox->host_network && errno != EAGAIN && can_do_without_network()) {
		(void)error_errno(err, "cannot create a network namespace");
		return remedy_for_network(err);
	}
	(void)error_errno(err, "cannot create the sandbox's namespaces");
	return remedy_for_namespaces(err);
}

/* Init takes the closed channel as the order to end everything, if it has not yet. */
static void wait_for_init(struct launcher *launcher, pid_t init)
{
	int status = 0;

	fd_cleanup(&launcher->channel);
	if (launcher->ended && launcher->sandbox->ends_in_discard)
		return;
	TEMP_FAILURE_RETRY(waitpid(init, &status, __WALL));
	if (!launcher->ended)
		launcher->result.status = status ? process_status(status) : 128 + SIGKILL;
}

int sandbox_run(const struct sandbox *sandbox, struct sandbox_result *result, struct error *err)
{
	AUTO(resources) struct resources resources = {0};
	AUTO(launcher) struct launcher launcher;
	struct init_task launch = {.sandbox = sandbox,
				   .resources = &resources,
				   .exec_socket = sandbox->exec_socket ? *sandbox->exec_socket : -1,
				   .uid = geteuid(),
				   .gid = getegid()};

	launcher_begin(&launcher, sandbox);
	if (failure_check(err) < 0 || resources_reserve(&resources, sandbox, err) < 0 ||
	    (sandbox->attached && launcher_attach(&launcher, &launch.terminal, err) < 0))
		return -1;

	pid_t init = start_init(&launcher, &launch, err);

	if (init < 0)
		return -1;
	if (sandbox->exec_socket)
		fd_cleanup(sandbox->exec_socket);
	if (sandbox->on_started)
		sandbox->on_started(sandbox->context);
	launcher_attend(&launcher, err);
	wait_for_init(&launcher, init);
	launcher_pass_offsets_back(&launcher);
	if (launcher.failed)
		return -1;
	*result = launcher.result;
	if (!result->limit && resources.memory_by_cgroup &&
	    cgroup_ran_out_of_memory(&resources.cgroup))
		result->limit = LIMIT_MEMORY;
	return 0;
}
