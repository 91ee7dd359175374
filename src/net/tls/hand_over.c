#include "net/tls/hand_over.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/process.h"
#include "net/names.h"

/*
 * A SYN has only an address, which several names may share. With TLS the server's certificate
 * settles which it is. Without, the very address must have been dialled: another proxy is given one
 * of those names, and looks that up itself.
 */
static bool may_lead_to(const struct attempt *attempt, const struct secret_host *to)
{
	if (attempt->way == WAY_PUBLISHED || attempt->request.host.port != to->host.port)
		return false;
	if (secret_host_is(to, &attempt->request.host))
		return true;
	if (!attempt->is_resolved || (to->allows_plain && !*attempt->address))
		return false;
	return names_has_answered(to->host.name, &attempt->chosen);
}

struct tls_job *tls_helper_job_for(const struct tls_helper *helper, const struct attempt *attempt)
{
	struct tls_job *job = NULL;

	for (size_t i = 0; i < helper->secrets->count; i++) {
		if (!may_lead_to(attempt, &helper->secrets->items[i].to))
			continue;
		if (!job)
			job = mem_zeroed(1, sizeof(*job));
		job->leads_to[i] = true;
	}
	return job;
}

static int send_setup(const struct tls_helper *helper)
{
	AUTO(bytes) struct bytes text = {0};

	tls_setup_format(helper->secrets, &helper->trusted, &helper->trusted_dirs, &text);

	AUTO(fd) int file = fd_from_memory(text.data, text.size);
	const int fds[SETUP_FD_COUNT] = {[SETUP_TEXT] = file, [SETUP_IDENTITY] = helper->identity};

	return file < 0 ? -1 : fd_send(helper->socket, "", 1, fds, SETUP_FD_COUNT);
}

static int start(struct tls_helper *helper)
{
	struct process process = PROCESS_INIT;
	struct error err;
	int ends[2];

	tls_helper_stop(helper);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;

	AUTO(fd) int theirs = ends[1];

	helper->socket = ends[0];
	process.argv = (const char *const[]){helper->program, TLS_SERVE, NULL};
	process.fds[0] = theirs;

	pid_t pid = process_start(&process, &err);

	if (pid < 0) {
		errno = err.code;
		return -1;
	}
	helper->pid = pid;
	return send_setup(helper);
}

int tls_helper_take(struct tls_helper *helper, const struct tls_job *job, int client, int server,
		    const struct bytes *greeting)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return -1;

	AUTO(fd) int ours = ends[0];
	AUTO(fd) int theirs = ends[1];
	const int fds[JOB_FD_COUNT] = {
		[JOB_CLIENT] = client, [JOB_SERVER] = server, [JOB_CHANNEL] = theirs};

	/* With its NUL, since an empty message reads as the end. */
	if (fd_send(ours, bytes_text(greeting), greeting->size + 1, NULL, 0) < 0)
		return -1;
	if (helper->pid && fd_send(helper->socket, job, sizeof(*job), fds, JOB_FD_COUNT) == 0)
		return fd_take(&ours);
	/* It has not been needed yet, or has died. */
	if (start(helper) < 0 || fd_send(helper->socket, job, sizeof(*job), fds, JOB_FD_COUNT) < 0)
		return -1;
	return fd_take(&ours);
}

void tls_helper_stop(struct tls_helper *helper)
{
	fd_cleanup(&helper->socket);
	if (!helper->pid)
		return;
	kill(helper->pid, SIGKILL);
	process_wait(helper->pid);
	helper->pid = 0;
}

void tls_helper_cleanup(struct tls_helper *helper)
{
	tls_helper_stop(helper);
	free(helper->program);
	bytes_cleanup(&helper->trusted);
	strings_cleanup(&helper->trusted_dirs);
	fd_cleanup(&helper->identity);
}
