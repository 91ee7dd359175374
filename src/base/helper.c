#include "base/helper.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"

int helper_prepare(struct helper *helper, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	helper->socket = ends[0];
	helper->theirs = ends[1];
	return 0;
}

int helper_fork(struct helper *helper, void (*work)(const void *context, int stop_fd),
		const void *context, int dir_fd, int alive_fd, struct error *err)
{
	AUTO(fd) int theirs = fd_take(&helper->theirs);
	pid_t pid = fork();
	sigset_t none;

	if (pid != 0)
		return pid < 0 ? error_errno(err, "cannot start a process") : 0;
	fd_close_others((int[]){dir_fd, theirs, alive_fd}, 3);
	fd_silence_standard();
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	work(context, theirs);
	/* To close an inotify descriptor at exit takes milliseconds, for which nobody need wait. */
	close(alive_fd);
	close(theirs);
	_exit(0);
}

int helper_start(struct helper *helper, void (*work)(const void *context, int stop_fd),
		 const void *context, int dir_fd, int alive_fd, struct error *err)
{
	if (helper_prepare(helper, err) < 0)
		return -1;
	return helper_fork(helper, work, context, dir_fd, alive_fd, err);
}

void helper_ask_to_stop(const struct helper *helper)
{
	if (helper->socket >= 0)
		shutdown(helper->socket, SHUT_WR);
}

void helper_cleanup(struct helper *helper)
{
	char nothing;

	fd_cleanup(&helper->theirs);
	if (helper->socket >= 0 && shutdown(helper->socket, SHUT_WR) == 0)
		best_effort(fd_read(helper->socket, &nothing, 1)); /* it only waits */
	fd_cleanup(&helper->socket);
}
