/*
 * The kernel allows a process one seccomp listener, so all who need one share this. It is a thread
 * of init, because the command could kill a process, and every call that waits would then fail.
 */
#include "sandbox/notify.h"

#include <linux/filter.h>
#include <linux/net.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "sandbox/rename/renames.h"
#include "sandbox/socketcall.h"
#include "sandbox/sudo/takeover.h"
#include "sandbox/trace/lookups.h"

/* Linux 5.19: once the listener has the call, only a fatal signal interrupts it. */
#define WAIT_KILLABLE (1U << 5)
/* Linux 6.6: caller and listener hand the processor to each other. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_ON_SAME_CPU 1UL

struct notify_loop {
	pthread_barrier_t ready;
	int fd;
	struct renames renames;
	struct lookups lookups;
	struct takeover takeover;
	void (*on_listen)(bool is_deaf);
};

static pthread_mutex_t at_work = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *context)
{
	struct notify_loop *listener = context;
	bool has_own_root = unshare(CLONE_FS) == 0;

	pthread_barrier_wait(&listener->ready);
	while (listener->fd >= 0) {
		struct seccomp_notif request = {0};

		/* It fails if the caller was interrupted first. */
		if (ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0) {
			if (errno != ENOENT && errno != EINTR)
				fd_cleanup(&listener->fd);
			continue;
		}

		struct seccomp_notif_resp answer = {.id = request.id};

		if (request.data.arch != seccomp_arch_native()) {
			int result =
				socketcall_attend(listener->renames.proc, listener->fd, &request);

			answer.val = result < 0 ? 0 : result;
			answer.error = result < 0 ? result : 0;
			ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
			continue;
		}

		bool is_listen = request.data.nr == SCMP_SYS(listen);

		pthread_mutex_lock(&at_work);
		takeover_attend(&listener->takeover, &request);
		if (!is_listen && !lookups_attend(&listener->lookups, &request) && has_own_root)
			answer.error = -renames_attend(&listener->renames, listener->fd, &request);
		pthread_mutex_unlock(&at_work);
		answer.flags = answer.error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
		if (is_listen)
			listener->on_listen(false);
	}
	return NULL;
}

struct steps {
	struct sock_filter *items;
	size_t count, capacity;
};

static void add_step(struct steps *steps, uint16_t code, uint32_t operand)
{
	*ARRAY_PUSH(steps) = (struct sock_filter)BPF_STMT(code, operand);
}

static void halt_call(int number, void *context)
{
	struct steps *steps = context;

	*ARRAY_PUSH(steps) =
		(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1);
	add_step(steps, BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
}

/* Of the opens, only those that write to a file that may exist. The number is loaded afterwards. */
static void halt_change(int number, int flags_at, void *context)
{
	if (flags_at < 0) {
		halt_call(number, context);
		return;
	}

	const uint32_t low_half = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0;
	const uint32_t flags =
		offsetof(struct seccomp_data, args) + sizeof(__u64) * (size_t)flags_at + low_half;
	const struct sock_filter test[] = {
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 5),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, flags),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_EXCL, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_ACCMODE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	};
	struct steps *steps = context;

	for (size_t i = 0; i < LENGTH(test); i++)
		*ARRAY_PUSH(steps) = test[i];
}

/* The listener's side of socketcall.h. The low half of an argument comes first on x86. */
static void judge_x86_call(struct steps *steps, uint32_t number, uint32_t first_argument,
			   uint32_t action)
{
	const struct sock_filter test[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SCMP_ARCH_X86, 0, 5),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first_argument, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
	};

	for (size_t i = 0; i < LENGTH(test); i++)
		*ARRAY_PUSH(steps) = test[i];
}

/* By hand, as libseccomp 2.5 cannot ask for WAIT_KILLABLE. Other calls of another architecture
 * pass. */
static void write_filter(struct steps *steps, const struct sandbox *sandbox)
{
	if (seccomp_arch_native() == SCMP_ARCH_X86_64) {
		judge_x86_call(steps, X86_SOCKETCALL, SYS_SOCKET, SECCOMP_RET_USER_NOTIF);
		judge_x86_call(steps, X86_SOCKET, AF_VSOCK, SECCOMP_RET_ERRNO | EPERM);
	}
	add_step(steps, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch));
	*ARRAY_PUSH(steps) = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
							  seccomp_arch_native(), 1, 0);
	add_step(steps, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	add_step(steps, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
	if (sandbox->rename_helper)
		renames_each_call(halt_call, steps);
	if (sandbox->on_missing)
		lookups_each_call(halt_call, steps);
	if (sandbox->system.dir)
		takeover_each_call(halt_change, steps);
	if (sandbox->on_listen)
		halt_call(SCMP_SYS(listen), steps);
	add_step(steps, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
}

static int load_filter(const struct sandbox *sandbox)
{
	struct steps steps = {0};

	write_filter(&steps, sandbox);

	AUTO(mem) struct sock_filter *items = steps.items;
	struct sock_fprog program = {.len = (unsigned short)steps.count, .filter = items};
	unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
	long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &program);

	if (fd < 0 && errno == EINVAL)
		fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
	if (fd >= 0)
		ioctl((int)fd, SET_LISTENER_FLAGS, WAKE_ON_SAME_CPU);
	return (int)fd;
}

/* The thread comes first, so that the filter does not apply to it. */
int notify_start(const struct sandbox *sandbox, int channel)
{
	static struct notify_loop listener;
	int root = fs_open(AT_FDCWD, "/", O_PATH), proc = fs_open(AT_FDCWD, "/proc", O_PATH);
	pthread_t thread;

	listener.renames = (struct renames){.root = root, .proc = proc};
	listener.on_listen = sandbox->on_listen;
	listener.lookups = (struct lookups){sandbox->layout, proc, channel};
	if (root < 0 || proc < 0 ||
	    takeover_prepare(&listener.takeover, &sandbox->system, proc) < 0 ||
	    (errno = pthread_barrier_init(&listener.ready, NULL, 2)) != 0 ||
	    (errno = pthread_create(&thread, NULL, serve, &listener)) != 0)
		return -1;
	listener.fd = load_filter(sandbox);

	int code = listener.fd < 0 ? errno : 0;

	pthread_barrier_wait(&listener.ready);
	errno = code;
	return code ? -1 : 0;
}

bool notify_try_to_stop(void)
{
	return pthread_mutex_trylock(&at_work) == 0;
}
