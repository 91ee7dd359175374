#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "sandbox/channel.h"
#include "sandbox/exec/socket.h"
#include "sandbox/pause/pause.h"

enum {
	MAPPED_LIMIT = 64 << 20
};

static int await_consent(int channel, int *fd, struct error *err)
{
	struct message message;

	if (!channel_receive(channel, &message, fd))
		return 0;
	if (message.kind == MESSAGE_ADMITTED)
		return 1;
	*err = message.err;
	return -1;
}

int pause_connect(int session_dir, int *channel, struct error *err)
{
	AUTO(fd) int pass = open(EXEC_SOCKET_PASS, O_RDONLY | O_CLOEXEC);

	if (pass < 0)
		return error_errno(err, "cannot open " EXEC_SOCKET_PASS);
	*channel = socket_file_connect(session_dir, EXEC_SOCKET);
	if (*channel < 0)
		return errno == ENOENT || errno == ECONNREFUSED
			       ? 0
			       : error_errno(err, "cannot reach the sandbox");
	channel_send(*channel, MESSAGE_KNOCK, CHANNEL_VERSION, pass);
	channel_send(*channel, MESSAGE_PAUSE, 0, -1);
	return await_consent(*channel, NULL, err);
}

int pause_begin(int channel, struct strings *mapped, struct error *err)
{
	AUTO(fd) int list = -1;
	AUTO(bytes) struct bytes paths = {0};
	size_t at = 0;

	channel_send(channel, MESSAGE_PAUSE, PAUSE_ALL, -1);

	int is_paused = await_consent(channel, &list, err);

	if (is_paused <= 0)
		return is_paused;
	if (fd_read_all(list, MAPPED_LIMIT, &paths) < 0)
		return error_errno(err, "cannot read which files the sandbox has mapped");
	for (const char *path; (path = bytes_next(&paths, &at, '\0'));)
		strings_add(mapped, path);
	strings_sort(mapped);
	return 1;
}

bool pause_end(int *channel)
{
	bool is_still_paused = poll(&(struct pollfd){*channel, POLLIN, 0}, 1, 0) == 0;

	/* A parent may have the connection open too. */
	shutdown(*channel, SHUT_RDWR);
	fd_cleanup(channel);
	return is_still_paused;
}

int pause_refresh(int channel, struct error *err)
{
	channel_send(channel, MESSAGE_PAUSE, PAUSE_REFRESH, -1);
	return await_consent(channel, NULL, err);
}
