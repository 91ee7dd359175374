/*
 * A lease answers at once, and for the processes of every user. Where none is to be had, the locks
 * on the file and the descriptors in /proc are looked at.
 */
#include "base/fs/open_files.h"

#include <ctype.h>
#include <errno.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/userns.h"

/* A commit asks about each of its files, and /proc is too slow to be read for each. */
#define LISTING_LASTS (SECOND / 2)

enum answer {
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_UNKNOWN
};

struct descriptor {
	uint64_t device, inode;
	uint64_t writes;
};

/* There a lease needs the server's consent, which it may refuse for a file that nobody has open. */
static bool is_remote(int fd)
{
	static const uint32_t kinds[] = {NFS_SUPER_MAGIC, 0xff534d42 /* CIFS */,
					 0xfe534d42 /* SMB2 */};
	struct statfs status;

	if (!could_read(fstatfs(fd, &status), "the kind of a filesystem"))
		return false;
	for (size_t i = 0; i < LENGTH(kinds); i++)
		if ((uint32_t)status.f_type == kinds[i])
			return true;
	return false;
}

/*
 * The kernel grants a read lease only on a file that nobody has open for writing, and a write lease
 * only on one that nobody else has open at all.
 */
static bool take_lease(int fd, enum opening opening)
{
	/* Whoever opens it just now would otherwise end us with SIGIO. */
	return fcntl(fd, F_SETSIG, SIGURG) == 0 &&
	       fcntl(fd, F_SETLEASE, opening == OPEN_AT_ALL ? F_WRLCK : F_RDLCK) == 0;
}

bool open_files_rule_out_writer(int fd)
{
	return take_lease(fd, OPEN_FOR_WRITING);
}

static enum answer ask_lease(int fd, enum opening opening)
{
	if (take_lease(fd, opening))
		return ANSWER_NO;
	return errno == EAGAIN && !is_remote(fd) ? ANSWER_YES : ANSWER_UNKNOWN;
}

/* A reader's lock stands in the way only of a writer's. */
static bool is_locked(int fd, enum opening opening)
{
	struct flock range = {.l_type = opening == OPEN_AT_ALL ? F_WRLCK : F_RDLCK,
			      .l_whence = SEEK_SET};

	return fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* A process may end at any moment, and those of other users are closed to us. */
static int list_process(int proc, const char *pid, struct bytes *out)
{
	AUTO(mem) char *path = path_join(pid, "fd");
	AUTO(fd) int dir = fs_open_dir(proc, path);
	AUTO(strings) struct strings names = {0};
	struct stat link, file;

	if (fs_list(dir, &names) < 0)
		return fs_is_fault(errno) && errno != ESRCH ? -1 : 0;
	ARRAY_EACH(name, &names) {
		if (fstatat(dir, *name, &link, AT_SYMLINK_NOFOLLOW) < 0 ||
		    fstatat(dir, *name, &file, 0) < 0 || !S_ISREG(file.st_mode))
			continue;

		/* A descriptor's link is writable if the descriptor is. */
		struct descriptor descriptor = {file.st_dev, file.st_ino,
						(link.st_mode & S_IWUSR) != 0};

		bytes_add(out, &descriptor, sizeof(descriptor));
	}
	return 0;
}

static int list_descriptors(int fd)
{
	AUTO(fd) int proc = fs_open_dir(AT_FDCWD, "/proc");
	AUTO(strings) struct strings names = {0};
	AUTO(bytes) struct bytes out = {0};

	if (fs_list_dirs(proc, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names)
		if (isdigit((unsigned char)**name) && list_process(proc, *name, &out) < 0)
			return -1;
	return fd_write(fd, out.data, out.size);
}

/* From inside a user namespace, the descriptors of the user's other processes cannot be seen. */
static const struct bytes *listing(void)
{
	static struct bytes descriptors;
	static int64_t expires;

	if (clock_monotonic() < expires)
		return &descriptors;

	AUTO(fd) int fd = fd_from_memory("", 0);

	bytes_truncate(&descriptors, 0);
	if (fd < 0 || userns_ask(list_descriptors, fd) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
	    fd_read_all(fd, SIZE_MAX, &descriptors) < 0)
		failure_note_read("which files are open");
	else
		expires = clock_monotonic() + LISTING_LASTS;
	return &descriptors;
}

static bool is_listed(const struct stat *file, enum opening opening)
{
	const struct bytes *all = listing();
	struct descriptor one;

	for (size_t at = 0; at + sizeof(one) <= all->size; at += sizeof(one)) {
		memcpy(&one, all->data + at, sizeof(one));
		if (one.device == file->st_dev && one.inode == file->st_ino &&
		    (one.writes || opening == OPEN_AT_ALL))
			return true;
	}
	return false;
}

bool open_files_include(int dir, const char *path, enum opening opening)
{
	AUTO(fd) int fd = fs_open_file(dir, path);
	struct stat status;

	if (fd < 0 && errno == EAGAIN)
		return true; /* its holder has a lease on it */
	if (!could_read(fd, path))
		return false;

	enum answer answer = ask_lease(fd, opening);

	if (answer != ANSWER_UNKNOWN)
		return answer == ANSWER_YES;
	if (is_locked(fd, opening))
		return true;
	if (!could_read(fstat(fd, &status), path))
		return false;
	fd_cleanup(&fd); /* it would be listed too */
	return is_listed(&status, opening);
}
