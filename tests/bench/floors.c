/*
 * The system calls that a row cannot do without, in a bare loop over the benchmark's files.
 *
 *	floors look FROM TO COUNT	the entry and the attributes of each file on both sides
 *	floors copy FROM TO COUNT	copies each into TO/slots, syncs, renames it into place,
 *syncs floors watch FROM TO COUNT	the entry of each file in FROM, and whether it has a writer
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
	IN_A_DIRECTORY = 100,
	NAME_SIZE = 64
};

static int must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return (int)result;
}

/* The directory of the files from first on, which is made if it is missing. */
static int open_directory(int top, int first)
{
	char path[NAME_SIZE];

	snprintf(path, sizeof(path), "src/m%02d/d%02d", first / 10000, first / 100 % 100);

	int dir = openat(top, path, O_RDONLY | O_DIRECTORY);

	if (dir >= 0 || errno != ENOENT)
		return must(dir, path);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdirat(top, path, 0777);
		*slash = '/';
	}
	must(mkdirat(top, path, 0777), path);
	return must(openat(top, path, O_RDONLY | O_DIRECTORY), path);
}

typedef void visitor(int dir, const char *name, const char *slot);

static int slots = -1;

static void visit_all(int top, int count, visitor *visit)
{
	char name[NAME_SIZE], slot[NAME_SIZE];

	for (int first = 0; first < count; first += IN_A_DIRECTORY) {
		int dir = open_directory(top, first);

		must(fchdir(dir), "fchdir");
		for (int i = 0; i < IN_A_DIRECTORY; i++) {
			snprintf(name, sizeof(name), "file%02d.c", i);
			snprintf(slot, sizeof(slot), "%d", first + i);
			visit(dir, name, slot);
		}
		close(dir);
	}
}

static void look(int dir, const char *name, const char *slot)
{
	char list[256];
	struct stat status;

	(void)slot;
	must(fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW), name);
	must(llistxattr(name, list, sizeof(list)), name);
}

static void watch(int dir, const char *name, const char *slot)
{
	int fd = must(openat(dir, name, O_RDONLY), name);
	struct stat status;

	(void)slot;
	must(fstat(fd, &status), name);
	must(fcntl(fd, F_SETLEASE, F_RDLCK), name);
	close(fd);
}

static void stage(int dir, const char *name, const char *slot)
{
	char block[4096];
	int from = must(openat(dir, name, O_RDONLY), name);
	int to = must(openat(slots, slot, O_WRONLY | O_CREAT | O_EXCL, 0644), slot);

	must(write(to, block, (size_t)must(read(from, block, sizeof(block)), name)), slot);
	must(futimens(to, NULL), slot);
	must(close(to), slot);
	close(from);
}

static void swap(int dir, const char *name, const char *slot)
{
	if (renameat2(slots, slot, dir, name, RENAME_EXCHANGE) < 0)
		must(renameat2(slots, slot, dir, name, RENAME_NOREPLACE), name);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(1, "usage: floors look|copy|watch FROM TO COUNT");

	int from = must(open(argv[2], O_RDONLY | O_DIRECTORY), argv[2]);
	int to = must(open(argv[3], O_RDONLY | O_DIRECTORY), argv[3]);
	int count = (int)strtol(argv[4], NULL, 10), status = 0;

	if (strcmp(argv[1], "look") == 0) {
		pid_t other = must(fork(), "fork");

		visit_all(other ? from : to, count, look);
		if (other)
			must(waitpid(other, &status, 0), "waitpid");
	} else if (strcmp(argv[1], "watch") == 0) {
		visit_all(from, count, watch);
	} else {
		must(mkdirat(to, "slots", 0700), "slots");
		slots = must(openat(to, "slots", O_RDONLY | O_DIRECTORY), "slots");
		visit_all(from, count, stage);
		must(syncfs(slots), "syncfs");
		visit_all(to, count, swap);
		must(syncfs(slots), "syncfs");
	}
	return status != 0;
}
