#include "base/helper.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"

int companion_prepare(struct companion *companion, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	companion->socket = ends[0];
	companion->theirs = ends[1];
	return 0;
}

int companion_fork(struct companion *companion, void (*work)(const void *context, int stop_fd),
		   const void *context, int dir_fd, int alive_fd, struct error *err)
{
	AUTO(fd) int theirs = fd_take(&companion->theirs);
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

int companion_start(struct companion *companion, void (*work)(const void *context, int stop_fd),
		    const void *context, int dir_fd, int alive_fd, struct error *err)
{
	if (companion_prepare(companion, err) < 0)
		return -1;
	return companion_fork(companion, work, context, dir_fd, alive_fd, err);
}

void companion_cleanup(struct companion *companion)
{
	char nothing;

	fd_cleanup(&companion->theirs);
	if (companion->socket >= 0 && shutdown(companion->socket, SHUT_WR) == 0)
		best_effort(fd_read(companion->socket, &nothing, 1)); /* it only waits */
	fd_cleanup(&companion->socket);
}
