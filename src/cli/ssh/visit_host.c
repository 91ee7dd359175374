/* The visit's command is cat, and the host ends it by closing the pipe that it reads. */
#include "cli/ssh/visit_host.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs/socket_file.h"
#include "base/process.h"
#include "cli/verb_table.h"
#include "session/visit.h"

enum {
	AT_RUN,
	AT_LISTENER,
	AT_VISITORS /* and on from there */
};

struct watched {
	struct pollfd *items;
	size_t count, capacity;
};

static void watch(struct watched *watched, int fd)
{
	*ARRAY_PUSH(watched) = (struct pollfd){.fd = fd, .events = POLLIN};
}

static int resume_for_visit(const struct session *session, struct error *err)
{
	AUTO(settings) struct settings settings = {0};
	const char *args[] = {session->name, "--state-dir", session->store->path,
			      "--keep",	     "--quiet",	    "--timeout",
			      "0",	     "--",	    "cat",
			      NULL};

	/* The directory in which ssh was started is not to choose a section of the config. */
	if (chdir(session->layout.workspace) < 0)
		return error_errno(err, "cannot enter %s", session->layout.workspace);
	if (settings_load(&settings, VERB_RESUME, (char *const *)args, err) < 0)
		return -1;
	settings.is_visit = true;
	return verb_resume(&settings, err);
}

static _Noreturn void run(const struct session *session, int input)
{
	struct error err = {0};

	dup2(input, STDIN_FILENO);
	fd_close_others(NULL, 0);
	_exit(verbs_end(resume_for_visit(session, &err), &err));
}

/* Gives false if it asks for the end. One that has left is taken off the list. */
static bool hear_visitor(struct watched *watched, size_t index)
{
	int socket = watched->items[index].fd;
	char wish;

	if (recv(socket, &wish, 1, 0) == 1) {
		send(socket, &(char){VISIT_GRANTED}, 1, MSG_NOSIGNAL);
		return wish != VISIT_END;
	}
	close(socket);
	watched->items[index] = watched->items[--watched->count];
	return true;
}

/* Returns when the run has ended, the last visitor has left, or a command needs the session. */
static void attend(struct watched *watched)
{
	while (watched->count > AT_VISITORS) {
		if (poll(watched->items, watched->count, -1) < 0 && errno != EINTR)
			return;
		if (watched->items[AT_RUN].revents)
			return;
		for (size_t i = watched->count; i-- > AT_VISITORS;)
			if (watched->items[i].revents && !hear_visitor(watched, i))
				return;

		int visitor = accept4(watched->items[AT_LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);

		if (visitor >= 0)
			watch(watched, visitor);
	}
}

/* Whoever connects while the run is being settled gets no answer, and so waits for our exit. */
static int host(const struct session *session, int listener, int first_visitor, struct error *err)
{
	struct watched watched = {0};
	int input[2];
	pid_t launcher = pipe2(input, O_CLOEXEC) < 0 ? -1 : fork();

	if (launcher < 0)
		return error_errno(err, "cannot start session %s", session->name);
	if (launcher == 0)
		run(session, input[0]);

	AUTO(fd) int ended = (int)syscall(SYS_pidfd_open, launcher, 0);

	if (ended >= 0) {
		watch(&watched, ended);
		watch(&watched, listener);
		watch(&watched, first_visitor);
		attend(&watched);
		free(watched.items);
	}
	close(input[1]);
	return ended < 0 ? error_errno(err, "cannot wait for session %s", session->name)
			 : process_wait(launcher);
}

int visit_host_start(const struct session *session, int log, struct error *err)
{
	AUTO(fd) int listener = socket_file_listen(session->fd, VISIT_SOCKET);
	int ends[2];

	if (listener < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket in %s", session->path);

	AUTO(fd) int ours = ends[0];
	AUTO(fd) int theirs = ends[1];
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? error_errno(err, "cannot start session %s", session->name)
			       : fd_take(&ours);

	/* Whoever reads ssh's output must not wait for this process, nor a key press reach it. */
	setsid();
	fd_silence_standard();
	dup2(log, STDERR_FILENO);
	fd_close_others((int[]){listener, theirs}, 2);
	_exit(verbs_end(host(session, listener, theirs, err), err));
}
