#include "session/visit.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/fs/socket_file.h"
#include "base/notice.h"

enum {
	PATIENCE_MS = 120000 /* for settling what the editor wrote */
};

bool session_is_visited(const struct session *session)
{
	return session->before_visit.program != NULL;
}

void visit_begin(struct session *session)
{
	session->before_visit.program = text_copy(session->program);
	session->before_visit.limit = text_copy_optional(session->limit);
	session->before_visit.exit_status = session->exit_status;
	session->before_visit.duration = MAX(session->ended - session->started, 0);
}

/* The start stays the visit's, since conflicts and undo go by the start of the latest mount. */
void visit_finish(struct session *session)
{
	if (!session_is_visited(session))
		return;
	free(session->program);
	free(session->limit);
	session->program = session->before_visit.program;
	session->limit = session->before_visit.limit;
	session->exit_status = session->before_visit.exit_status;
	session->ended = session->started + session->before_visit.duration;
	session->before_visit.program = session->before_visit.limit = NULL;
}

/* Gives false when the other side is gone. */
static bool await_answer(int socket)
{
	char answer;

	return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, PATIENCE_MS) > 0 &&
	       recv(socket, &answer, 1, 0) == 1;
}

static int ask(const struct session *session, char wish)
{
	AUTO(fd) int socket = socket_file_connect(session->fd, VISIT_SOCKET);

	if (socket < 0 || send(socket, &wish, 1, MSG_NOSIGNAL) != 1 || !await_answer(socket))
		return -1;
	return fd_take(&socket);
}

int visit_join(const struct session *session)
{
	return ask(session, VISIT_STAY);
}

void visit_end(struct session *session)
{
	struct error ignored;

	if (session_load(session, &ignored) < 0 || !session_is_visited(session))
		return;

	AUTO(fd) int socket = ask(session, VISIT_END);

	if (socket < 0)
		return;
	notice("the ssh connections to session %s were closed; an editor can connect again",
	       session->name);
	await_answer(socket);
}
