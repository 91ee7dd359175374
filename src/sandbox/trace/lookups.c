/*
 * A listener sees a call before the kernel does, so it looks the path up itself. It does that in
 * the sandbox's root, also for a caller in a nested one: only what is missing here needs a rule.
 * The call always goes on, and the command learns nothing of what the host has.
 */
#include "sandbox/trace/lookups.h"

#include <seccomp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/fs/symlinks.h"
#include "base/path.h"
#include "sandbox/channel.h"
#include "sandbox/rename/syscall_args.h"
#include "sandbox/sandbox.h"

enum action {
	LOOKS,
	LOOKS_AT_LINK,
	ENTERS,
	RUNS,
	OPENS,	   /* flags is the position of open's flags */
	OPENS_HOW, /* ...or of a pointer to them */
	MAKES_DIR,
	CONNECTS,
};

enum {
	NONE = -1
};

/* The numbers are positions of arguments. A call that this architecture lacks is negative. */
static const struct call {
	int number;
	enum action action;
	int dir, path, flags;
} calls[] = {
	{SCMP_SYS(openat), OPENS, 0, 1, 2},
	{SCMP_SYS(newfstatat), LOOKS, 0, 1, 3},
	{SCMP_SYS(statx), LOOKS, 0, 1, 2},
	{SCMP_SYS(open), OPENS, NONE, 0, 1},
	{SCMP_SYS(openat2), OPENS_HOW, 0, 1, 2},
	{SCMP_SYS(stat), LOOKS, NONE, 0, NONE},
	{SCMP_SYS(stat64), LOOKS, NONE, 0, NONE},
	{SCMP_SYS(fstatat64), LOOKS, 0, 1, 3},
	{SCMP_SYS(lstat), LOOKS_AT_LINK, NONE, 0, NONE},
	{SCMP_SYS(lstat64), LOOKS_AT_LINK, NONE, 0, NONE},
	{SCMP_SYS(access), LOOKS, NONE, 0, NONE},
	{SCMP_SYS(faccessat), LOOKS, 0, 1, NONE},
	{SCMP_SYS(faccessat2), LOOKS, 0, 1, 3},
	{SCMP_SYS(readlink), LOOKS_AT_LINK, NONE, 0, NONE},
	{SCMP_SYS(readlinkat), LOOKS_AT_LINK, 0, 1, NONE},
	{SCMP_SYS(chdir), ENTERS, NONE, 0, NONE},
	{SCMP_SYS(execve), RUNS, NONE, 0, NONE},
	{SCMP_SYS(execveat), RUNS, 0, 1, 4},
	{SCMP_SYS(mkdir), MAKES_DIR, NONE, 0, NONE},
	{SCMP_SYS(mkdirat), MAKES_DIR, 0, 1, NONE},
	{SCMP_SYS(connect), CONNECTS, NONE, 1, NONE},
};

struct traced_lookup {
	char path[PATH_MAX];
	enum need need;
	bool follows;  /* a link in the last place */
	bool creates;  /* so its directory is what it needs, if that is missing */
	bool replaces; /* it has no use for what is there */
};

static bool read_memory(pid_t thread, uint64_t address, void *data, size_t size)
{
	struct iovec ours = {data, size}, theirs = {(void *)(uintptr_t)address, size};

	return process_vm_readv(thread, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static bool read_socket_path(const struct seccomp_notif *request, char path[PATH_MAX])
{
	struct sockaddr_un address = {0};
	uint32_t size = (uint32_t)request->data.args[2];

	if (size > sizeof(address) ||
	    !read_memory((pid_t)request->pid, request->data.args[1], &address, size) ||
	    address.sun_family != AF_UNIX)
		return false;
	memcpy(path, address.sun_path, sizeof(address.sun_path));
	path[sizeof(address.sun_path)] = '\0';
	return true;
}

static void take_open_flags(struct traced_lookup *lookup, uint64_t flags)
{
	lookup->follows = !(flags & O_NOFOLLOW);
	lookup->creates = flags & O_CREAT;
	lookup->replaces = lookup->creates && flags & (O_TRUNC | O_EXCL);
	if (!(flags & O_PATH))
		lookup->need = (flags & O_ACCMODE) == O_RDONLY ? NEED_READ : NEED_WRITE;
}

static bool read_lookup(struct traced_lookup *lookup, const struct call *call,
			const struct seccomp_notif *request)
{
	const __u64 *args = request->data.args;
	uint64_t flags = call->flags == NONE ? 0 : args[call->flags];
	pid_t thread = (pid_t)request->pid;

	lookup->follows = call->action != LOOKS_AT_LINK && !(flags & AT_SYMLINK_NOFOLLOW);
	lookup->need = call->action == ENTERS ? NEED_READ : NEED_LOOK;
	lookup->creates = lookup->replaces = call->action == MAKES_DIR;
	if (call->action == OPENS_HOW && !read_memory(thread, flags, &flags, sizeof(flags)))
		return false;
	if (call->action == OPENS || call->action == OPENS_HOW)
		take_open_flags(lookup, flags);
	if (call->action == CONNECTS)
		return read_socket_path(request, lookup->path);
	return caller_read_path(thread, args[call->path], lookup->path) == 0;
}

/* Gives NULL where the directory has no path. */
static char *make_absolute(const char *path, int proc, unsigned thread, int dir)
{
	if (*path == '/')
		return text_copy(path);

	AUTO(mem)
	char *link = dir == AT_FDCWD ? text_format("%u/cwd", thread)
				     : text_format("%u/fd/%d", thread, dir);
	char base[PATH_MAX];
	ssize_t length = readlinkat(proc, link, base, sizeof(base));

	return length > 0 && *base == '/' ? text_format("%.*s/%s", (int)length, base, path) : NULL;
}

static bool is_missing(const char *path, bool follows)
{
	struct stat status;

	return fstatat(AT_FDCWD, path, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW) < 0 &&
	       errno == ENOENT;
}

/* The links in /proc/self are init's here, and say nothing of the caller. */
static bool crosses_proc(const struct route *route)
{
	ARRAY_EACH(hop, &route->hops)
		if (path_below(hop->path, "/proc"))
			return true;
	return path_below(route->target, "/proc");
}

/* What is missing where a rule shows the host, the host lacks too, or the session removed. */
static void report(const struct lookups *lookups, const char *path, enum need need)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, NULL);

	const struct rule *rule = layout_rule_for(lookups->layout, route.target);

	bool shows_host = rule && rule->access != ACCESS_PRIVATE && rule->access != ACCESS_HIDE;

	if (route.failure == ENOENT && !shows_host && !crosses_proc(&route))
		channel_send_path(lookups->channel, MESSAGE_MISSING, (int)need, route.target);
}

/* The kernel looks for a script's interpreter without a call that could be halted. */
void lookups_check_program(const struct lookups *lookups, const char *path)
{
	AUTO(route) struct route route = {0};
	char line[256] = "";

	route_find(&route, path, NULL);
	if (route.failure == ENOENT)
		report(lookups, path, NEED_READ);

	AUTO(fd) int fd = S_ISREG(route.mode) ? fs_open_file(AT_FDCWD, route.target) : -1;

	if (fd < 0 || fd_read(fd, line, sizeof(line) - 1) < 2 || !text_after(line, "#!"))
		return;

	char *name = line + 2 + strspn(line + 2, " \t");

	name[strcspn(name, " \t\n")] = '\0';
	if (*name == '/' && is_missing(name, true))
		report(lookups, name, NEED_READ);
}

static void check(const struct lookups *lookups, const struct call *call,
		  const struct seccomp_notif *request)
{
	int dir = call->dir == NONE ? AT_FDCWD : (int)request->data.args[call->dir];
	struct traced_lookup lookup;

	if (!read_lookup(&lookup, call, request) || !*lookup.path)
		return;

	AUTO(mem) char *path = make_absolute(lookup.path, lookups->proc, request->pid, dir);

	if (!path)
		return;
	if (call->action == RUNS)
		lookups_check_program(lookups, path);
	if (call->action == RUNS || !is_missing(path, lookup.follows))
		return;

	AUTO(mem) char *parent = path_absolute(path, "..");

	if (lookup.creates && is_missing(parent, true))
		report(lookups, parent, NEED_WRITE);
	if (!lookup.replaces)
		report(lookups, path, lookup.need);
}

bool lookups_attend(const struct lookups *lookups, const struct seccomp_notif *request)
{
	for (size_t i = 0; i < LENGTH(calls); i++) {
		if (calls[i].number == request->data.nr) {
			check(lookups, &calls[i], request);
			return true;
		}
	}
	return false;
}

void lookups_each_call(void (*visit)(int number, void *context), void *context)
{
	for (size_t i = 0; i < LENGTH(calls); i++)
		if (calls[i].number >= 0)
			visit(calls[i].number, context);
}
