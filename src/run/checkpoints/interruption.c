#include "run/checkpoints/interruption.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs/socket_file.h"

#define INTERRUPTION_SOCKET "rewinder"

/* The run's messages, of one byte each. */
enum {
	IS_ENDING = 'e',
	IS_FREE = 'f'
};

enum {
	ANSWER_PATIENCE_MS = 10000,
	RESUME_PATIENCE_MS = 60000
};

static void say_to(int socket, char message)
{
	send(socket, &message, 1, MSG_NOSIGNAL);
}

/* Gives the message, 0 if the other side has gone, or -1 if the time is up. */
static int await_message(int socket, int milliseconds)
{
	char message = 0;

	if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){socket, POLLIN, 0}, 1, milliseconds)) == 0)
		return -1;
	return recv(socket, &message, 1, 0) == 1 ? message : 0;
}

int interruption_listen(struct interruption *interruption, const struct session *session,
			struct error *err)
{
	interruption->listener = socket_file_listen(session->fd, INTERRUPTION_SOCKET);
	if (interruption->listener < 0)
		return error_errno(err, "cannot make a socket in %s", session->path);
	return 0;
}

bool interruption_accept(struct interruption *interruption)
{
	AUTO(fd) int caller = accept4(interruption->listener, NULL, NULL, SOCK_CLOEXEC);

	/* One that has given up, as while the run was stopped, has nothing to be ended for. */
	if (caller < 0 || interruption->is_asked || await_message(caller, 0) == 0)
		return false;
	say_to(caller, IS_ENDING);
	interruption->caller = fd_take(&caller);
	interruption->is_asked = true;
	return true;
}

void interruption_stop_listening(struct interruption *interruption, const struct session *session)
{
	if (interruption->listener >= 0)
		unlinkat(session->fd, INTERRUPTION_SOCKET, 0);
	fd_cleanup(&interruption->listener);
}

void interruption_give_way(const struct interruption *interruption)
{
	say_to(interruption->caller, IS_FREE);
	await_message(interruption->caller, -1);
}

/* A child may still have the descriptor. */
void interruption_release(struct interruption *interruption)
{
	if (interruption->caller >= 0)
		shutdown(interruption->caller, SHUT_RDWR);
	fd_cleanup(&interruption->caller);
}

void interruption_cleanup(struct interruption *interruption)
{
	interruption_release(interruption);
	fd_cleanup(&interruption->listener);
}

int interruption_ask(const struct session *session, int *connection, struct error *err)
{
	AUTO(fd) int socket = socket_file_connect(session->fd, INTERRUPTION_SOCKET);

	if (socket < 0)
		return errno == ENOENT || errno == ECONNREFUSED
			       ? 0
			       : error_errno(err, "cannot reach session %s", session->name);

	int answer = await_message(socket, ANSWER_PATIENCE_MS);

	if (answer < 0) {
		(void)error_refuse(err, "nothing was rewound: session %s does not answer",
				   session->name);
		return error_hint(err, "if it was stopped with Ctrl-Z, continue it first");
	}
	if (answer != IS_ENDING || await_message(socket, -1) != IS_FREE)
		return 0;
	*connection = fd_take(&socket);
	return 1;
}

void interruption_finish(int *connection)
{
	if (*connection >= 0 && shutdown(*connection, SHUT_WR) == 0)
		await_message(*connection, RESUME_PATIENCE_MS);
	fd_cleanup(connection);
}
