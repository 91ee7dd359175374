/*
 * The floor of a start: the namespaces, the mounts and "true", with no policy, session or filter.
 * Nobody waits for the unmounting.
 *
 *	bare_start [TYPE SOURCE POINT OPTIONS]...
 *
 * TYPE is a filesystem's, or "bind", or "link". Each POINT comes after those above it.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void map_id(const char *file, unsigned id)
{
	int fd = open(file, O_WRONLY);

	check(dprintf(fd, "%u %u 1", id, id), file);
	close(fd);
}

static void enter_namespaces(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	check(unshare(CLONE_NEWUSER | CLONE_NEWPID), "unshare");
	check(write(open("/proc/self/setgroups", O_WRONLY), "deny", 4), "setgroups");
	map_id("/proc/self/uid_map", uid);
	map_id("/proc/self/gid_map", gid);
}

static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}
}

/* The current directory is the new root. */
static void add(const char *type, const char *source, char *point, const char *options)
{
	struct stat status = {.st_mode = S_IFDIR};
	int is_bind = strcmp(type, "bind") == 0;

	make_parents(point);
	if (strcmp(type, "link") == 0) {
		check(symlink(source, point), point);
		return;
	}
	if (is_bind)
		check(stat(source, &status), source);
	if (S_ISDIR(status.st_mode))
		mkdir(point, 0755);
	else
		mknod(point, S_IFREG | 0600, 0);
	check(mount(source, point, type, is_bind ? MS_BIND | MS_REC : 0, options), point);
}

/* The new root lies on top of "/", where only ".." finds it. */
static void enter_root(char **words)
{
	check(unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP), "unshare");
	check(mount("tmpfs", "/", "tmpfs", 0, NULL), "/");
	check(chdir("/.."), "/..");
	for (; *words; words += 4)
		add(words[0], words[1], words[2] + 1, words[3]);
	check(syscall(SYS_pivot_root, ".", "."), "pivot_root");
	check(umount2(".", MNT_DETACH), "the old root");
}

static bool true_fails(void)
{
	int status = 1;

	if (fork() == 0) {
		execlp("true", "true", NULL);
		err(1, "true");
	}
	wait(&status);
	return status != 0;
}

int main(int argc, char **argv)
{
	bool failed = true;
	int ends[2];

	if (argc % 4 != 1)
		errx(1, "each mount takes four words");
	check(pipe(ends), "pipe");
	enter_namespaces();
	if (fork() == 0) {
		enter_root(argv + 1);
		failed = true_fails();
		return write(ends[1], &failed, 1) != 1;
	}
	close(ends[1]);
	return read(ends[0], &failed, 1) != 1 || failed;
}
