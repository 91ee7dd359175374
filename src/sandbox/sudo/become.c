#include "sandbox/sudo/become.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/userns.h"

/* With one id there is none to change to. These succeed, and do nothing. */
static const int pretended_calls[] = {
	SCMP_SYS(chown),     SCMP_SYS(fchown),	  SCMP_SYS(lchown),    SCMP_SYS(fchownat),
	SCMP_SYS(setuid),    SCMP_SYS(setgid),	  SCMP_SYS(setreuid),  SCMP_SYS(setregid),
	SCMP_SYS(setresuid), SCMP_SYS(setresgid), SCMP_SYS(setgroups), SCMP_SYS(capset),
};

static int pretend(struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW)
			    : -ENOSYS;

	for (size_t i = 0; result == 0 && i < LENGTH(pretended_calls); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), pretended_calls[i], 0);
	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result < 0 ? error_errno(err, "cannot load the system call filter") : 0;
}

static bool maps(int process, const char *file, unsigned inner, unsigned ours)
{
	AUTO(bytes) struct bytes map = {0};
	AUTO(mem) char *wanted = text_format("%10u %10u %10u\n", inner, ours, 1U);

	return fs_read(process, file, 4096, &map) == 0 && text_equal(bytes_text(&map), wanted);
}

/*
 * A process cannot read /proc/PID/exe of one in a sibling namespace, and an init script could then
 * not stop the daemon that it started. So all of one user share a namespace.
 */
static bool join_earlier(uid_t uid, gid_t gid)
{
	AUTO(fd) int proc = fs_open_dir(AT_FDCWD, "/proc");
	AUTO(strings) struct strings names = {0};

	best_effort(fs_list(proc, &names)); /* a new namespace does nearly as well */
	ARRAY_EACH(name, &names) {
		AUTO(fd)
		int process = isdigit((unsigned char)**name) ? fs_open_dir(proc, *name) : -1;

		if (process < 0 || !maps(process, "uid_map", uid, geteuid()) ||
		    !maps(process, "gid_map", gid, getegid()))
			continue;

		AUTO(fd) int namespace = openat(process, "ns/user", O_RDONLY | O_CLOEXEC);

		if (namespace >= 0 && setns(namespace, CLONE_NEWUSER) == 0)
			return true;
	}
	return false;
}

static int enter_new(uid_t uid, gid_t gid, struct error *err)
{
	uid_t our_uid = geteuid();
	gid_t our_gid = getegid();

	if (unshare(CLONE_NEWUSER) < 0)
		return error_errno(err, "cannot make a user namespace");
	if (userns_map_ids_as(uid, gid, our_uid, our_gid, err) == 0)
		return 0;
	/* To map uid 0 takes a capability, and a sandbox that root has started has none. */
	if (our_uid == 0 && err->code == EPERM)
		return error_set(err, "there is no other user where ephemeral itself runs as root");
	return -1;
}

int become_user(uid_t uid, gid_t gid, struct error *err)
{
	bool is_that_user = uid == geteuid() && gid == getegid();

	if (!is_that_user && !join_earlier(uid, gid) && enter_new(uid, gid, err) < 0)
		return -1;
	return pretend(err);
}
