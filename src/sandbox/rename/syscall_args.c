#include "sandbox/rename/syscall_args.h"

#include <errno.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "sandbox/rename/copy_up_dir.h"

/* The read is split where a page may end, since the next one need not be mapped. */
int caller_read_path(pid_t thread, uint64_t address, char path[PATH_MAX])
{
	for (size_t done = 0; done < PATH_MAX;) {
		size_t to_page_end = PATH_MAX - (address + done) % PATH_MAX;
		size_t size = to_page_end < PATH_MAX - done ? to_page_end : PATH_MAX - done;
		struct iovec ours = {path + done, size};
		struct iovec theirs = {(void *)(uintptr_t)(address + done), size};

		if (process_vm_readv(thread, &ours, 1, &theirs, 1, 0) != (ssize_t)size)
			return -1;
		if (memchr(path + done, '\0', size))
			return 0;
		done += size;
	}
	errno = ENAMETOOLONG;
	return -1;
}

static int open_link(int proc, pid_t thread, const char *link)
{
	AUTO(mem) char *path = text_format("%d/%s", thread, link);

	return openat(proc, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The fd directory of a process that is not dumpable belongs to the host's root. */
static int borrow_descriptor(int proc, pid_t thread, int fd)
{
	AUTO(mem) char *path = text_format("%d/status", thread);
	AUTO(bytes) struct bytes status = {0};
	const char *label = "\nTgid:";

	if (fs_read(proc, path, SIZE_MAX, &status) < 0)
		return -1;

	const char *line = strstr(bytes_text(&status), label);
	long id = line ? strtol(line + strlen(label), NULL, 10) : thread;
	AUTO(fd) int process = (int)syscall(SYS_pidfd_open, id, 0);

	return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

static int read_operand(struct operand *operand, int proc, pid_t thread, int dir, uint64_t address)
{
	if (caller_read_path(thread, address, operand->path) < 0)
		return -1;
	if (operand->path[0] == '/')
		return 0;

	AUTO(mem) char *link = dir == AT_FDCWD ? text_copy("cwd") : text_format("fd/%d", dir);

	operand->base = open_link(proc, thread, link);
	if (operand->base < 0 && errno == EACCES && dir != AT_FDCWD)
		operand->base = borrow_descriptor(proc, thread, dir);
	return operand->base < 0 ? -1 : 0;
}

int rename_call_read(struct rename_call *call, int proc, const struct seccomp_notif *request)
{
	const __u64 *given = request->data.args;
	const __u64 from_cwd[] = {(__u64)AT_FDCWD, given[0], (__u64)AT_FDCWD, given[1]};
	const __u64 *args = request->data.nr == SCMP_SYS(rename) ? from_cwd : given;
	pid_t thread = (pid_t)request->pid;

	call->flags = request->data.nr == SCMP_SYS(renameat2) ? (unsigned)given[4] : 0;
	call->root = open_link(proc, thread, "root");
	if (call->root < 0 || read_operand(&call->from, proc, thread, (int)args[0], args[1]) < 0)
		return -1;
	return read_operand(&call->to, proc, thread, (int)args[2], args[3]);
}

int caller_find_way(pid_t thread, int dir, uint64_t address, char way[CALLER_WAY_SIZE])
{
	char path[PATH_MAX];

	if (caller_read_path(thread, address, path) < 0)
		return -1;
	if (*path == '/' || dir == AT_FDCWD)
		snprintf(way, CALLER_WAY_SIZE, "%d/%s/%s", thread, *path == '/' ? "root" : "cwd",
			 path);
	else
		snprintf(way, CALLER_WAY_SIZE, "%d/fd/%d/%s", thread, dir, path);
	return 0;
}

bool rename_call_moves_a_file(int proc, const struct seccomp_notif *request)
{
	const __u64 *args = request->data.args;
	bool has_dirs = request->data.nr != SCMP_SYS(rename);
	int dir = has_dirs ? (int)args[0] : AT_FDCWD;
	char way[CALLER_WAY_SIZE];
	struct stat status;

	if ((request->data.nr == SCMP_SYS(renameat2) && args[4] & RENAME_EXCHANGE) ||
	    caller_find_way((pid_t)request->pid, dir, args[has_dirs], way) < 0)
		return false;
	return fstatat(proc, way, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode);
}

void rename_call_cleanup(struct rename_call *call)
{
	fd_cleanup(&call->root);
	fd_cleanup(&call->from.base);
	fd_cleanup(&call->from.dir);
	fd_cleanup(&call->to.base);
	fd_cleanup(&call->to.dir);
}

/* Cuts the last component off path, and gives it. */
static const char *cut_name(char *path, const char **parent)
{
	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';

	char *slash = strrchr(path, '/');

	*parent = ".";
	if (slash)
		*parent = slash == path ? "/" : path;
	if (!slash)
		return path;
	*slash = '\0';
	return slash + 1;
}

int operand_resolve(struct operand *operand)
{
	/* The links in /proc/self would lead to what init has open. */
	struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
			       .resolve = RESOLVE_NO_MAGICLINKS};
	const char *parent, *name = cut_name(operand->path, &parent);

	if (!*name || text_equal(name, ".") || text_equal(name, "..")) {
		errno = EBUSY;
		return -1;
	}
	operand->name = name;
	operand->dir = (int)syscall(SYS_openat2, operand->base, parent, &how, sizeof(how));
	if (operand->dir < 0)
		return -1;
	return copy_up_stat(operand->dir, name, &operand->status) < 0 && errno != ENOENT ? -1 : 0;
}
