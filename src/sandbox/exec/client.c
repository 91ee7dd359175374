#include "sandbox/exec/client.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/userns.h"
#include "sandbox/channel.h"
#include "sandbox/exec/socket.h"
#include "sandbox/launcher.h"
#include "sandbox/tty/streams.h"

/* Without the namespaces, a file that needs a substitute is copied to memory. */
static int guard_in_child(void *channel, struct error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && userns_map_ids(uid, gid, err) < 0)
		return -1;
	return streams_guard(*(int *)channel, err);
}

/* Init did this for the first command while it could still reach the host's files. */
static int guard_streams(struct launcher *launcher, struct error *err)
{
	struct message message;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");

	AUTO(fd) int ours = ends[0];
	int result = process_call(guard_in_child, &ends[1], err);

	fd_cleanup(&ends[1]);
	for (int fd; channel_receive(ours, &message, &fd);)
		launcher->streams[message.value] = fd;
	return result;
}

/* The user's terminal itself never goes inside. */
static int send_exec_request(int channel, const int fds[3], const struct exec_request *exec_request,
			     struct error *err)
{
	AUTO(fd) int pass = open(EXEC_SOCKET_PASS, O_RDONLY | O_CLOEXEC);
	AUTO(fd) int file = pass < 0 ? -1 : exec_request_write(exec_request);

	if (file < 0)
		return error_errno(err, "cannot pass the command to the sandbox");
	channel_send(channel, MESSAGE_KNOCK, CHANNEL_VERSION, pass);
	for (int fd = 0; fd < 3; fd++)
		if (!exec_request->process_state.terminal.replaces[fd])
			channel_send(channel, MESSAGE_STREAM, fd, fds[fd] >= 0 ? fds[fd] : fd);
	channel_send(channel, MESSAGE_EXEC_REQUEST, 0, file);
	return 0;
}

int exec_client_run(int *channel, struct exec_request *exec_request, int *status, struct error *err)
{
	static const struct sandbox attached = {.attached = true};
	AUTO(launcher) struct launcher launcher;

	launcher_begin(&launcher, &attached);
	launcher.channel = fd_take(channel);
	exec_request_note_process_state(exec_request);
	if (guard_streams(&launcher, err) < 0 ||
	    launcher_attach(&launcher, &exec_request->process_state.terminal, err) < 0 ||
	    send_exec_request(launcher.channel, launcher.streams, exec_request, err) < 0)
		return -1;
	launcher_attend(&launcher, err);
	launcher_pass_offsets_back(&launcher);
	*status = launcher.result.status;
	if (launcher.failed)
		return -1;
	if (launcher.ended)
		return JOIN_ENDED;
	return launcher.admitted ? JOIN_CUT_OFF : JOIN_TOO_LATE;
}

int exec_client_call(int channel, struct exec_request *exec_request, const int fds[3],
		     struct error *err)
{
	struct message message;
	bool is_admitted = false;

	exec_request_note_process_state(exec_request);
	exec_request->process_state.ignored = 0;
	if (send_exec_request(channel, fds, exec_request, err) < 0)
		return -1;
	while (channel_receive(channel, &message, NULL)) {
		is_admitted |= message.kind == MESSAGE_ADMITTED;
		if (message.kind == MESSAGE_ENDED)
			return message.value;
		if (message.kind == MESSAGE_FAILED) {
			*err = message.err;
			return -1;
		}
	}
	(void)error_set(err, "the run has ended");
	err->code = is_admitted ? 0 : ECONNREFUSED;
	return -1;
}
