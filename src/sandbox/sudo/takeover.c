/*
 * Nothing that is read from the caller needs to be true. The work is done through a tree's mounted
 * overlay, and only there: the worst that a lie achieves is a copy of a file that was shown anyway.
 */
#include "sandbox/sudo/takeover.h"

#include <seccomp.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "sandbox/rename/syscall_args.h"

#define COPY_NAME ".ephemeral-copy"

/* The positions of a call's arguments; -1 for one that it does not have. */
static const struct changing_call {
	int number;
	int dir, path, flags;
	bool follows;
} calls[] = {
	{SCMP_SYS(open), -1, 0, 1, true},	{SCMP_SYS(openat), 0, 1, 2, true},
	{SCMP_SYS(creat), -1, 0, -1, true},	{SCMP_SYS(truncate), -1, 0, -1, true},
	{SCMP_SYS(chmod), -1, 0, -1, true},	{SCMP_SYS(fchmodat), 0, 1, -1, true},
	{SCMP_SYS(link), -1, 0, -1, false},	{SCMP_SYS(linkat), 0, 1, -1, false},
	{SCMP_SYS(rename), -1, 0, -1, false},	{SCMP_SYS(renameat), 0, 1, -1, false},
	{SCMP_SYS(renameat2), 0, 1, -1, false},
};

int takeover_prepare(struct takeover *takeover, const struct sandbox_system *system, int proc)
{
	struct stat status;

	takeover->proc = proc;
	ARRAY_EACH(tree, &system->trees) {
		if (stat(tree->path, &status) < 0)
			return -1;
		*ARRAY_PUSH(&takeover->trees) = status.st_dev;
	}
	return 0;
}

void takeover_each_call(void (*visit)(int number, int flags_at, void *context), void *context)
{
	for (size_t i = 0; i < LENGTH(calls); i++)
		if (calls[i].number >= 0)
			visit(calls[i].number, calls[i].flags, context);
}

static bool is_in_a_tree(const struct takeover *takeover, int dir)
{
	struct stat status;

	if (fstat(dir, &status) < 0)
		return false;
	ARRAY_EACH(device, &takeover->trees)
		if (*device == status.st_dev)
			return true;
	return false;
}

/* If it fails, all is as it was, and the caller gets the kernel's refusal. */
static void replace_by_copy(const struct takeover *takeover, const char *path)
{
	AUTO(fd) int dir = fs_open_parent(AT_FDCWD, path);
	const char *name = path_name(path);
	struct entry entry;

	if (!is_in_a_tree(takeover, dir) || fs_stat(dir, name, &entry) < 0)
		return;
	unlinkat(dir, COPY_NAME, 0);
	if (copy_entry(dir, name, dir, COPY_NAME, &entry) < 0 ||
	    renameat(dir, COPY_NAME, dir, name) < 0)
		unlinkat(dir, COPY_NAME, 0);
}

static bool is_foreign_file(const struct stat *status)
{
	return (S_ISREG(status->st_mode) || S_ISLNK(status->st_mode)) &&
	       (status->st_uid != geteuid() || status->st_gid != getegid());
}

static void attend(const struct takeover *takeover, const struct changing_call *call,
		   const struct seccomp_notif *request)
{
	const __u64 *args = request->data.args;
	char way[CALLER_WAY_SIZE], real[PATH_MAX];
	struct stat status;

	if (call->flags >= 0 && (args[call->flags] & O_ACCMODE) == O_RDONLY)
		return;
	if (caller_find_way((pid_t)request->pid, call->dir < 0 ? AT_FDCWD : (int)args[call->dir],
			    args[call->path], way) < 0 ||
	    fstatat(takeover->proc, way, &status, call->follows ? 0 : AT_SYMLINK_NOFOLLOW) < 0 ||
	    !is_foreign_file(&status))
		return;

	AUTO(fd)
	int file =
		openat(takeover->proc, way, O_PATH | O_CLOEXEC | (call->follows ? 0 : O_NOFOLLOW));
	AUTO(mem) char *link = text_format("self/fd/%d", file);
	ssize_t length = readlinkat(takeover->proc, link, real, sizeof(real) - 1);

	if (length <= 0)
		return;
	real[length] = '\0';
	replace_by_copy(takeover, real);
}

void takeover_attend(const struct takeover *takeover, const struct seccomp_notif *request)
{
	for (size_t i = 0; takeover->trees.count > 0 && i < LENGTH(calls); i++)
		if (calls[i].number == request->data.nr)
			attend(takeover, &calls[i], request);
}
