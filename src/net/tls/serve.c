/*
 * This process holds the secrets, and parses what the command sends. So before it reads any of
 * that, it gives up all but the sockets that it is handed: it can open no file, dial nowhere, run
 * no program and signal no other process.
 */
#include "net/tls/serve.h"

#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "base/fd.h"
#include "net/tls/job.h"

enum {
	SETUP_LIMIT = 256 << 20
};

/* By name, since not every architecture has each. */
static const char *const allowed_calls[] = {
	/* The sockets. */
	"read", "write", "recv", "recvfrom", "recvmsg", "sendmsg", "poll", "ppoll", "ppoll_time64",
	"setsockopt", "shutdown", "close",
	/* Memory and threads. */
	"brk", "mmap", "mmap2", "mprotect", "mremap", "munmap", "madvise", "futex", "futex_time64",
	"rseq", "set_robust_list", "sched_yield", "sched_getaffinity", "rt_sigaction",
	"rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall", "exit", "exit_group",
	/* For OpenSSL. */
	"getrandom", "getpid", "gettid", "clock_gettime", "clock_gettime64", "gettimeofday",
	"time"};

/* Gives a negative errno, as libseccomp does. */
static int fill_filter(scmp_filter_ctx filter)
{
	/* Its flags lie in memory, where no filter sees them. The C library then takes clone. */
	int result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

	if (result == 0)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
					  SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD));
	for (size_t i = 0; result == 0 && i < LENGTH(allowed_calls); i++) {
		int call = seccomp_syscall_resolve_name(allowed_calls[i]);

		if (call >= 0)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	return result;
}

static int confine(struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int result = filter ? fill_filter(filter) : -ENOSYS;

	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result < 0 ? error_errno(err, "the TLS helper cannot confine itself") : 0;
}

static int read_whole(int fd, struct bytes *out)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : fd_read_all(fd, SETUP_LIMIT, out);
}

static int load(int socket, struct tls_setup *setup, struct contexts *contexts, struct error *err)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes identity = {0};
	int fds[SETUP_FD_COUNT];
	char nothing;

	if (fd_receive(socket, &nothing, 1, fds, SETUP_FD_COUNT) != 1 ||
	    read_whole(fds[SETUP_TEXT], &text) < 0 ||
	    read_whole(fds[SETUP_IDENTITY], &identity) < 0 || !tls_setup_parse(&text, setup))
		return error_set(err, "the TLS helper cannot read its setup");
	fd_close_others(NULL, 0);
	return contexts_load(contexts, setup, &identity, err);
}

int tls_serve(int socket, struct error *err)
{
	static struct tls_setup setup; /* threads outlive this call */
	static struct contexts contexts;
	struct tls_job job;
	int fds[JOB_FD_COUNT];

	signal(SIGPIPE, SIG_IGN);
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return error_errno(err, "the TLS helper cannot confine itself");

	bool is_ready = load(socket, &setup, &contexts, err) == 0 && confine(err) == 0;

	/* Its standard error leads nowhere, so a failure is told to each connection. */
	while (fd_receive(socket, &job, sizeof(job), fds, JOB_FD_COUNT) == sizeof(job)) {
		if (is_ready) {
			tls_job_start(&setup.secrets, &contexts, &job, fds);
			continue;
		}
		fd_send(fds[JOB_CHANNEL], err->message, strlen(err->message), NULL, 0);
		for (size_t i = 0; i < JOB_FD_COUNT; i++)
			fd_cleanup(&fds[i]);
	}
	return is_ready ? 0 : -1;
}
