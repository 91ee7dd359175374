#include "base/companion.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"

int companion_start(struct companion *companion, void (*work)(const void *context, int stop_fd),
		    const void *context, int dir_fd, int alive_fd, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	companion->socket = ends[0];

	AUTO(fd) int theirs = ends[1];
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? error_errno(err, "cannot start a process") : 0;
	fd_close_others((int[]){dir_fd, theirs, alive_fd}, 3);
	fd_silence_standard();
	setsid();
	work(context, theirs);
	/* To close an inotify descriptor at exit takes milliseconds, for which nobody need wait. */
	close(alive_fd);
	close(theirs);
	_exit(0);
}

void companion_cleanup(struct companion *companion)
{
	char nothing;

	if (companion->socket >= 0 && shutdown(companion->socket, SHUT_WR) == 0)
		fd_read(companion->socket, &nothing, 1);
	fd_cleanup(&companion->socket);
}
