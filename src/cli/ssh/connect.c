#include "cli/ssh/connect.h"

#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/fs/lock.h"
#include "cli/pick_session.h"
#include "cli/ssh/server.h"
#include "cli/ssh/visit_host.h"
#include "cli/ui/say.h"
#include "sandbox/exec/client.h"
#include "sandbox/exec/socket.h"
#include "session/visit.h"

enum {
	PATIENCE_SECONDS = 120,
	PAUSE_MS = 20,
	LOG_SHOWN = 4096,
};

struct ssh_connection {
	struct session *session;
	int visit;	   /* keeps a visit going; or -1 */
	bool is_own_visit; /* we started it, and it has not let us in yet */
	int log; /* what that visit and the server say; ssh's own terminal stays outside */
};

static void ssh_connection_cleanup(struct ssh_connection *connection)
{
	fd_cleanup(&connection->visit);
	fd_cleanup(&connection->log);
}

static void say_log(int log, bool follows_error)
{
	char text[LOG_SHOWN];
	ssize_t size = pread(log, text, sizeof(text), 0);
	AUTO(bytes) struct bytes lines = {0};
	size_t at = 0;

	bytes_add(&lines, text, size > 0 ? (size_t)size : 0);
	if (lines.size > 0 && !follows_error)
		say("from the ssh server in the session:");
	for (const char *line; (line = bytes_next(&lines, &at, '\n'));)
		say_more("%s", line);
}

static bool has_ended(int visit)
{
	return poll(&(struct pollfd){.fd = visit, .events = POLLIN}, 1, 0) > 0;
}

/* A run that was killed has left its record as running, but not its lock. */
static int start_visit_if_unused(struct ssh_connection *connection, struct error *err)
{
	struct session *session = connection->session;
	int is_unused = session_try_lock(session, err);

	if (is_unused <= 0)
		return is_unused;
	session_unlock(session);
	fd_cleanup(&connection->visit);
	connection->visit = visit_host_start(session, connection->log, err);
	connection->is_own_visit = true;
	return connection->visit < 0 ? -1 : 0;
}

/* Sets *channel if the sandbox can be entered now. */
static int try_to_enter(struct ssh_connection *connection, int *channel, struct error *err)
{
	struct session *session = connection->session;

	if (session_load(session, err) < 0 || pick_check_pending(session, err) < 0)
		return -1;
	if (connection->visit >= 0 && has_ended(connection->visit))
		fd_cleanup(&connection->visit);
	if (connection->visit < 0 && !connection->is_own_visit)
		connection->visit = visit_join(session);

	bool would_be_cut_off = session_is_visited(session) && connection->visit < 0;

	if (session->state == SESSION_RUNNING && !would_be_cut_off)
		*channel = socket_file_connect(session->fd, EXEC_SOCKET);
	if (*channel >= 0 || connection->visit >= 0)
		return 0;
	if (connection->is_own_visit)
		return error_set(err, "session %s could not be opened", session->name);
	return start_visit_if_unused(connection, err);
}

/* One connection at a time looks, so that no two start a visit. */
static int enter(struct ssh_connection *connection, int *channel, struct error *err)
{
	const struct session *session = connection->session;
	AUTO(fd)
	int lock = openat(session->fd, VISIT_SOCKET ".lock",
			  O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (lock < 0 || lock_wait(lock, LOCK_EX, "another connection to the session") < 0)
		return error_errno(err, "cannot lock session %s", session->name);
	return try_to_enter(connection, channel, err);
}

static int serve(struct ssh_connection *connection, struct exec_request *request, struct error *err)
{
	const int fds[3] = {STDIN_FILENO, STDOUT_FILENO, connection->log};

	for (int attempt = 0; attempt < PATIENCE_SECONDS * 1000 / PAUSE_MS; attempt++) {
		AUTO(fd) int channel = -1;

		if (enter(connection, &channel, err) < 0)
			return -1;
		if (channel >= 0) {
			int status = exec_client_call(channel, request, fds, err);

			/* A run that ends before it lets us in has read nothing of ssh's. */
			if (status >= 0 || err->code != ECONNREFUSED)
				return status;
		}
		poll(NULL, 0, PAUSE_MS);
	}
	return error_set(err, "another ephemeral command is at work on session %s",
			 connection->session->name);
}

static bool is_pipe_or_socket(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

int connect_serve(struct session *session, struct error *err)
{
	AUTO(exec_request) struct exec_request request = {0};
	AUTO(ssh_connection)
	struct ssh_connection connection = {
		.session = session, .visit = -1, .log = fd_from_memory("", 0)};

	if (connection.log < 0)
		return error_errno(err, "cannot make a file in memory");
	if (!is_pipe_or_socket(STDIN_FILENO) || !is_pipe_or_socket(STDOUT_FILENO)) {
		(void)error_set(err, "--connect is for ssh to run");
		return error_advise(err, "print the lines that make it do so:", "ssh-config",
				    session->name, NULL);
	}
	if (server_describe(&request, session, err) < 0)
		return -1;

	int status = serve(&connection, &request, err);

	if (status < 0)
		notice_error(err);
	say_log(connection.log, status < 0);
	return status < 0 ? err->status : status;
}
