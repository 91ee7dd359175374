#include "base/userns.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/programs.h"

/*
 * A request to the outside process. REQUEST_RUN comes with the three standard descriptors and a
 * file of NUL-separated fields: the directory, the arguments, the changes to the environment,
 * and the places of base/programs.h.
 */
struct start_request {
	enum {
		REQUEST_RUN,
		REQUEST_GROUP,
		REQUEST_ACLS,
		REQUEST_WORK
	} kind;
	int (*work)(int fd); /* the outside process is a fork, so it has the same code */
	size_t argument_count, change_count;
};

static bool has_rights;
static int outside = -1;
static pid_t direct_child = -1; /* started by us, while we are outside ourselves */

static int write_setting(const char *path, const char *text, struct error *err)
{
	AUTO(fd) int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || fd_write(fd, text, strlen(text)) < 0)
		return error_errno(err, "cannot set up a user namespace: %s", path);
	return 0;
}

int userns_map_ids(uid_t uid, gid_t gid, struct error *err)
{
	return userns_map_ids_as(uid, gid, uid, gid, err);
}

int userns_map_ids_as(uid_t uid, gid_t gid, uid_t outer_uid, gid_t outer_gid, struct error *err)
{
	AUTO(mem) char *users = text_format("%u %u 1", uid, outer_uid);
	AUTO(mem) char *groups = text_format("%u %u 1", gid, outer_gid);

	if (write_setting("/proc/self/uid_map", users, err) < 0 ||
	    write_setting("/proc/self/setgroups", "deny", err) < 0)
		return -1;
	return write_setting("/proc/self/gid_map", groups, err);
}

static int copy_group(int model, int fd)
{
	struct stat status;

	if (fstat(model, &status) < 0)
		return -1;
	return fchownat(fd, "", geteuid() == 0 ? status.st_uid : (uid_t)-1, status.st_gid,
			AT_EMPTY_PATH);
}

static int copy_acls(int model, int fd)
{
	static const char *const names[] = {"system.posix_acl_access", "system.posix_acl_default"};
	char value[4096];

	for (size_t i = 0; i < LENGTH(names); i++) {
		ssize_t size = fgetxattr(model, names[i], value, sizeof(value));

		if (size < 0 ? errno != ENODATA
			     : fsetxattr(fd, names[i], value, (size_t)size, 0) < 0)
			return -1;
	}
	return 0;
}

static int carry_out(const struct start_request *request, int model, int fd)
{
	if (request->kind == REQUEST_WORK)
		return request->work(fd);
	return request->kind == REQUEST_GROUP ? copy_group(model, fd) : copy_acls(model, fd);
}

/* Answers twice: with an error (status 0 if the program started), then with its status. */
static void serve_run(int socket, const struct start_request *request, int fds[FD_MESSAGE_MAX])
{
	AUTO(bytes) struct bytes fields = {0};
	AUTO(strings) struct strings argv = {0};
	AUTO(strings) struct strings env = {0};
	struct error err = {0};
	size_t at = 0;

	if (fd_read_all(fds[3], SIZE_MAX, &fields) < 0) {
		(void)error_errno(&err, "cannot read what to run");
		bytes_truncate(&fields, 0);
	}

	const char *dir = bytes_next(&fields, &at, '\0');

	for (const char *field; (field = bytes_next(&fields, &at, '\0'));) {
		if (argv.count < request->argument_count)
			strings_add(&argv, field);
		else if (env.count < request->change_count)
			strings_add(&env, field);
		else
			programs_distrust(field);
	}

	struct process process = {.argv = (const char *const *)argv.items,
				  .env = (const char *const *)env.items,
				  .dir = dir && *dir ? dir : NULL,
				  .fds = {fds[0], fds[1], fds[2]}};
	pid_t pid = err.status ? -1 : process_start(&process, &err);

	/* A pager sees the end of its input only once nobody else holds the pipe. */
	for (int i = 0; i < FD_MESSAGE_MAX; i++)
		fd_cleanup(&fds[i]);
	fd_send(socket, &err, sizeof(err), NULL, 0);
	if (pid >= 0) {
		int status = process_wait(pid);

		fd_send(socket, &status, sizeof(status), NULL, 0);
	}
}

static __attribute__((noreturn)) void serve(int socket)
{
	struct start_request request;
	int fds[FD_MESSAGE_MAX];

	/* It holds no lock and no pipe of its parent's, and ends when its parent does. */
	fd_close_others(&socket, 1);
	fd_silence_standard();
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	while (fd_receive(socket, &request, sizeof(request), fds, FD_MESSAGE_MAX) > 0) {
		if (request.kind == REQUEST_RUN) {
			serve_run(socket, &request, fds);
			continue;
		}

		int code = carry_out(&request, fds[0], fds[1]) < 0 ? errno : 0;

		fd_cleanup(&fds[0]);
		fd_cleanup(&fds[1]);
		fd_send(socket, &code, sizeof(code), NULL, 0);
	}
	_exit(0);
}

static int leave_process_outside(struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	outside = ends[0];

	AUTO(fd) int theirs = ends[1];
	pid_t pid = fork();

	if (pid == 0)
		serve(theirs);
	return pid < 0 ? error_errno(err, "cannot start a process") : 0;
}

int userns_take_rights(struct error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (has_rights || uid == 0)
		return 0;
	if (leave_process_outside(err) < 0)
		return -1;
	if (unshare(CLONE_NEWUSER) < 0)
		return error_errno(err, "cannot create a user namespace");
	has_rights = true;
	return userns_map_ids(uid, gid, err);
}

int userns_start_outside(const struct process *process, struct error *err)
{
	AUTO(bytes) struct bytes fields = {0};
	struct start_request request = {.kind = REQUEST_RUN};
	int fds[FD_MESSAGE_MAX];

	if (outside < 0) {
		direct_child = process_start(process, err);
		return direct_child < 0 ? -1 : 0;
	}
	bytes_add_field(&fields, process->dir ? process->dir : "");
	while (process->argv[request.argument_count])
		bytes_add_field(&fields, process->argv[request.argument_count++]);
	while (process->env && process->env[request.change_count])
		bytes_add_field(&fields, process->env[request.change_count++]);
	ARRAY_EACH(place, programs_distrusted())
		bytes_add_field(&fields, *place);

	AUTO(fd) int file = fd_from_memory(fields.data, fields.size);

	for (int fd = 0; fd < 3; fd++)
		fds[fd] = process->fds[fd] >= 0 ? process->fds[fd] : fd;
	fds[3] = file;
	if (file < 0 || fd_send(outside, &request, sizeof(request), fds, FD_MESSAGE_MAX) < 0 ||
	    fd_receive(outside, err, sizeof(*err), NULL, 0) <= 0)
		return error_errno(err, "cannot run %s", process->argv[0]);
	return err->status ? -1 : 0;
}

int userns_wait_outside(void)
{
	int status;

	if (direct_child >= 0) {
		status = process_wait(direct_child);
		direct_child = -1;
		return status;
	}
	return fd_receive(outside, &status, sizeof(status), NULL, 0) > 0 ? status : STATUS_FAILED;
}

static int ask_outside(struct start_request request, int model, int fd)
{
	/* A reply does not say whose it is, so threads take turns. */
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	int code = EPIPE;

	if (outside < 0)
		return carry_out(&request, model, fd);
	pthread_mutex_lock(&turn);
	if (fd_send(outside, &request, sizeof(request), (int[]){model, fd}, 2) < 0 ||
	    fd_receive(outside, &code, sizeof(code), NULL, 0) < 0)
		code = errno;
	pthread_mutex_unlock(&turn);
	errno = code;
	return code ? -1 : 0;
}

int userns_copy_group(int model, int fd)
{
	return ask_outside((struct start_request){.kind = REQUEST_GROUP}, model, fd);
}

int userns_copy_acls(int model, int fd)
{
	return ask_outside((struct start_request){.kind = REQUEST_ACLS}, model, fd);
}

int userns_ask(int (*work)(int fd), int fd)
{
	return ask_outside((struct start_request){.kind = REQUEST_WORK, .work = work}, fd, fd);
}
