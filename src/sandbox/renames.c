/*
 * Without privileges, overlayfs refuses such a rename with EXDEV. So a seccomp filter halts each
 * rename, the helper lifts the directory into the upper layer, and the call goes on.
 *
 * The helper never renames on the caller's behalf. The kernel does, with the caller's own rights,
 * mounts and Landlock rules. So nothing that is read from the caller needs to be true: the worst
 * that a lie achieves is a lifted directory, which holds what it held before.
 *
 * It is a thread of init, because the command could kill a process, and every rename would fail.
 */
#include "sandbox/renames.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs.h"
#include "sandbox/caller.h"
#include "sandbox/confine.h"
#include "sandbox/lift.h"

/* Linux 5.19: once the helper has the call, only a fatal signal interrupts it. */
#define WAIT_KILLABLE (1U << 5)
/* Linux 6.6: caller and helper hand the processor to each other. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_ON_SAME_CPU 1UL

struct helper {
	pthread_barrier_t ready;
	int listener;
	int root, proc;
	struct bytes mounts; /* init's mountinfo, read at the first need */
};

/* An `rw` rule may show an overlay of the host's, where a lift would touch real files. */
static bool is_on_a_layer(struct helper *helper, const struct statx *dir)
{
	AUTO(mem) char *device = text_format(" %u:%u ", dir->stx_dev_major, dir->stx_dev_minor);

	if (helper->mounts.size == 0)
		fs_read(helper->proc, "1/mountinfo", SIZE_MAX, &helper->mounts);

	/* Blanks in paths are escaped there, so neither text can be part of one. */
	const char *line = strstr(bytes_text(&helper->mounts), device);
	const char *type = line ? strstr(line, " - ") : NULL;

	return type && text_after(type, " - overlay ephemeral ");
}

static bool is_same(const struct statx *a, const struct statx *b)
{
	return a->stx_mnt_id == b->stx_mnt_id && a->stx_ino == b->stx_ino;
}

static bool lies_within(int dir, const struct statx *top)
{
	AUTO(fd) int at = fs_open(dir, "", O_PATH);
	struct statx here, below = {0};

	while (lift_stat(at, "", &here) == 0 && !is_same(&here, &below)) {
		int above = openat(at, "..", O_PATH | O_CLOEXEC);

		fd_cleanup(&at);
		at = above;
		if (is_same(&here, top))
			return true;
		below = here;
	}
	return false;
}

static bool has_entries(const struct operand *operand)
{
	AUTO(fd) int dir = fs_open_dir(operand->dir, operand->name);
	AUTO(strings) struct strings names = {0};

	return fs_list(dir, &names) == 0 && names.count > 0;
}

static bool may_write(int dir, const char *name)
{
	return syscall(SYS_faccessat2, dir, name, W_OK, AT_EACCESS | AT_EMPTY_PATH) == 0;
}

/* A lift copies the whole tree, so none is made for a call that fails anyway. */
static bool can_move(const struct operand *from, const struct operand *to)
{
	struct statx here, there;

	return S_ISDIR(from->status.stx_mode) && lift_stat(from->dir, "", &here) == 0 &&
	       lift_stat(to->dir, "", &there) == 0 && here.stx_mnt_id == there.stx_mnt_id &&
	       here.stx_mnt_id == from->status.stx_mnt_id && may_write(from->dir, "") &&
	       may_write(to->dir, "") &&
	       (is_same(&here, &there) || may_write(from->dir, from->name)) &&
	       !is_same(&from->status, &to->status) && !lies_within(to->dir, &from->status);
}

static bool target_suits(const struct operand *to, unsigned flags)
{
	if (!to->status.stx_mode)
		return flags == 0 || flags == RENAME_NOREPLACE;
	return flags == RENAME_EXCHANGE || (flags == 0 && S_ISDIR(to->status.stx_mode));
}

/* If it fails, all is as it was, and the caller gets its EXDEV. */
static void lift(const struct operand *operand)
{
	/* A rename does not mind the modes inside the tree. These reach only the user's files. */
	confine_use_capabilities(true);
	lift_directory(operand->dir, operand->name);
	confine_use_capabilities(false);
}

/* Gives an errno for the call to fail with, or 0 for it to go on. */
static int consider(struct helper *helper, struct rename_call *call)
{
	struct operand *from = &call->from, *to = &call->to;
	bool exchanges = call->flags == RENAME_EXCHANGE;

	if (operand_resolve(from) < 0 || !from->status.stx_mode ||
	    (!S_ISDIR(from->status.stx_mode) && !exchanges) || operand_resolve(to) < 0 ||
	    !target_suits(to, call->flags))
		return 0;
	if (can_move(from, to) && is_on_a_layer(helper, &from->status)) {
		/* Overlayfs would say EXDEV first, and the caller would try to copy. */
		if (!exchanges && has_entries(to))
			return ENOTEMPTY;
		lift(from);
	}
	if (exchanges && can_move(to, from) && is_on_a_layer(helper, &to->status))
		lift(to);
	return 0;
}

static int change_root(int dir)
{
	return fchdir(dir) < 0 ? -1 : chroot(".");
}

/* Paths are looked up from the caller's root, and without capabilities, as the caller would. */
static int attend(struct helper *helper, const struct seccomp_notif *request)
{
	AUTO(rename_call) struct rename_call call = RENAME_CALL_INIT;
	int code = 0;

	/* If the call still waits, its process id has not passed to another meanwhile. */
	if (rename_call_read(&call, helper->proc, request) < 0 ||
	    ioctl(helper->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) < 0)
		return 0;
	if (change_root(call.root) == 0 && confine_use_capabilities(false) == 0)
		code = consider(helper, &call);
	confine_use_capabilities(true);
	/* Staying would keep a nested sandbox's mounts busy. */
	change_root(helper->root);
	return code;
}

static void *serve(void *context)
{
	struct helper *helper = context;
	bool has_own_root = unshare(CLONE_FS) == 0;

	pthread_barrier_wait(&helper->ready);
	while (helper->listener >= 0) {
		struct seccomp_notif request = {0};

		/* It fails if the caller was interrupted first. */
		if (ioctl(helper->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0) {
			if (errno != ENOENT && errno != EINTR)
				fd_cleanup(&helper->listener);
			continue;
		}

		int code = has_own_root ? attend(helper, &request) : 0;
		struct seccomp_notif_resp answer = {
			.id = request.id,
			.error = -code,
			.flags = code ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};

		ioctl(helper->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
	return NULL;
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN_IF(number, action)                                                                  \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

/* By hand, as libseccomp 2.5 cannot ask for WAIT_KILLABLE. Calls of another architecture pass. */
static int listen_for_renames(void)
{
	struct sock_filter steps[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		LOAD(nr),
		RETURN_IF(SCMP_SYS(rename), SECCOMP_RET_USER_NOTIF),
		RETURN_IF(SCMP_SYS(renameat), SECCOMP_RET_USER_NOTIF),
		RETURN_IF(SCMP_SYS(renameat2), SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {.len = LENGTH(steps), .filter = steps};
	unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
	long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &program);

	if (fd < 0 && errno == EINVAL)
		fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
	if (fd >= 0)
		ioctl((int)fd, SET_LISTENER_FLAGS, WAKE_ON_SAME_CPU);
	return (int)fd;
}

/* The thread comes first, so that the filter does not apply to it. */
int renames_start(void)
{
	static struct helper helper;
	pthread_t thread;

	helper.root = fs_open(AT_FDCWD, "/", O_PATH);
	helper.proc = fs_open(AT_FDCWD, "/proc", O_PATH);
	if (helper.root < 0 || helper.proc < 0 ||
	    (errno = pthread_barrier_init(&helper.ready, NULL, 2)) != 0 ||
	    (errno = pthread_create(&thread, NULL, serve, &helper)) != 0)
		return -1;
	helper.listener = listen_for_renames();

	int code = helper.listener < 0 ? errno : 0;

	pthread_barrier_wait(&helper.ready);
	errno = code;
	return code ? -1 : 0;
}
