/*
 * Three stages: no capabilities and no way to regain them; no abstract sockets of the host's; no
 * system calls that reach past the namespaces. Creating namespaces and mounting in them stay
 * allowed, because agents and browsers start sandboxes of their own.
 */
#include "sandbox/confine.h"

#include <linux/capability.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"

/* ENOSYS where programs have a fallback for kernels without the call. */
static const struct {
	int call, code;
} refused_calls[] = {
	/* The user's keyrings belong to no namespace. */
	{SCMP_SYS(add_key), ENOSYS},
	{SCMP_SYS(keyctl), ENOSYS},
	{SCMP_SYS(request_key), ENOSYS},
	/* What io_uring does, no filter sees. */
	{SCMP_SYS(io_uring_setup), ENOSYS},
	/* These show the host, or have often led into the kernel. */
	{SCMP_SYS(bpf), EPERM},
	{SCMP_SYS(open_by_handle_at), EPERM},
	{SCMP_SYS(perf_event_open), EPERM},
	{SCMP_SYS(syslog), EPERM},
	{SCMP_SYS(userfaultfd), EPERM},
};

static const struct {
	int call;
	unsigned position, value;
} refused_arguments[] = {
	/* Typing on a terminal's behalf. */
	{SCMP_SYS(ioctl), 1, TIOCSTI},
	{SCMP_SYS(ioctl), 1, TIOCLINUX},
};

/* With an empty bounding set, not even uid 0 gets any back by exec. */
static int forbid_new_privileges(struct error *err)
{
	for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; capability++)
		continue;
	if (errno != EINVAL || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return error_errno(err, "cannot drop capabilities");
	return 0;
}

int confine_drop_capabilities(struct error *err)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	if (syscall(SYS_capset, &header, none) < 0)
		return error_errno(err, "cannot drop capabilities");
	return 0;
}

bool confine_can_scope(void)
{
	enum {
		ASK_VERSION = 1,
		FIRST_VERSION_WITH_SCOPES = 6
	};

	return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION) >=
	       FIRST_VERSION_WITH_SCOPES;
}

int confine_use_capabilities(bool use)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (syscall(SYS_capget, &header, sets) < 0)
		return -1;
	for (size_t i = 0; i < LENGTH(sets); i++)
		sets[i].effective = use ? sets[i].permitted : 0;
	return (int)syscall(SYS_capset, &header, sets);
}

/*
 * The ruleset handles no file access, since that would forbid mounts. But then a program that adds
 * rules of its own cannot move a file to another directory, so it is for the host's network alone.
 */
static int scope_abstract_sockets(struct error *err)
{
	enum {
		SCOPE_ABSTRACT_SOCKETS = 1
	};
	const struct {
		uint64_t files, network, scopes;
	} wanted = {.scopes = SCOPE_ABSTRACT_SOCKETS};

	if (!confine_can_scope())
		return 0;

	AUTO(fd)
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, &wanted, sizeof(wanted), 0);

	if (ruleset < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return error_errno(err, "cannot shut out the host's abstract sockets");
	return 0;
}

/* It leads to the hypervisor's services from any network namespace. */
static int refuse_vsock(scmp_filter_ctx filter)
{
	return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(socket), 1,
				SCMP_CMP(0, SCMP_CMP_MASKED_EQ, UINT32_MAX, AF_VSOCK));
}

/*
 * Gives a negative errno, as libseccomp does. A call of an architecture not added here kills. A
 * rule is for those that were added before it. For 32-bit x86 the one against vsock would refuse
 * every socket, so the listener has that job if there is one; see socketcall.h.
 */
static int fill_filter(scmp_filter_ctx filter, bool has_listener)
{
	bool is_x86_64 = seccomp_arch_native() == SCMP_ARCH_X86_64;
	int result = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);

	if (result == 0 && seccomp_arch_native() == SCMP_ARCH_AARCH64)
		result = seccomp_arch_add(filter, SCMP_ARCH_ARM);
	if (result == 0 && is_x86_64 && !has_listener)
		result = seccomp_arch_add(filter, SCMP_ARCH_X86);
	if (result == 0)
		result = refuse_vsock(filter);
	if (result == 0 && is_x86_64 && has_listener)
		result = seccomp_arch_add(filter, SCMP_ARCH_X86);
	for (size_t i = 0; result == 0 && i < LENGTH(refused_calls); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(refused_calls[i].code),
					  refused_calls[i].call, 0);
	/* The kernel ignores the upper half of these arguments, so the filter must too. */
	for (size_t i = 0; result == 0 && i < LENGTH(refused_arguments); i++)
		result = seccomp_rule_add(
			filter, SCMP_ACT_ERRNO(EPERM), refused_arguments[i].call, 1,
			SCMP_CMP(refused_arguments[i].position, SCMP_CMP_MASKED_EQ, UINT32_MAX,
				 refused_arguments[i].value));
	return result;
}

static int filter_system_calls(bool has_listener, struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? fill_filter(filter, has_listener) : -ENOSYS;

	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result < 0 ? error_errno(err, "cannot load the system call filter") : 0;
}

int confine_descendants(bool host_network, bool has_listener, struct error *err)
{
	if (forbid_new_privileges(err) < 0 || (host_network && scope_abstract_sockets(err) < 0))
		return -1;
	return filter_system_calls(has_listener, err);
}
