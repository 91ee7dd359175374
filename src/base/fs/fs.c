#include "base/fs/fs.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"

/* Why an open last failed. By the time that its -1 is used, errno may say something else. */
static _Thread_local int open_failure = EBADF;

static int fail_again(void)
{
	errno = open_failure;
	return -1;
}

static int open_short(int dir, const char *path, int flags)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC),
		.resolve = RESOLVE_NO_SYMLINKS | (dir == AT_FDCWD ? 0 : RESOLVE_BENEATH),
	};

	int fd, tries_left = 5;

	/* EXDEV also means that the entry was moved out of dir while it was being looked up. */
	do {
		fd = (int)TEMP_FAILURE_RETRY(
			syscall(SYS_openat2, dir, *path ? path : ".", &how, sizeof(how)));
	} while (fd < 0 && errno == EXDEV && --tries_left > 0);

	if (fd < 0 && fs_is_missing(errno))
		return FS_ABSENT;
	if (fd < 0)
		open_failure = errno;
	return fd;
}

int fs_open(int dir, const char *path, int flags)
{
	AUTO(fd) int step = -1;

	if (dir == -1)
		return fail_again();
	if (dir == FS_ABSENT) {
		errno = ENOENT;
		return FS_ABSENT;
	}
	while (strlen(path) >= PATH_MAX) {
		const char *slash = memrchr(path, '/', PATH_MAX - 1);

		if (!slash) {
			errno = ENAMETOOLONG;
			return -1;
		}

		AUTO(mem) char *head = text_copy_n(path, (size_t)(slash - path));

		dir = open_short(dir, head, O_PATH | O_DIRECTORY);
		fd_cleanup(&step);
		step = dir;
		if (dir < 0)
			return dir;
		path = slash + 1;
	}
	return open_short(dir, path, flags);
}

int fs_open_dir(int dir, const char *path)
{
	return fs_open(dir, path, O_RDONLY | O_DIRECTORY);
}

int fs_sync_dir(int dir, const char *path)
{
	AUTO(fd) int fd = fs_open_dir(dir, path);

	return fd < 0 ? -1 : fsync(fd);
}

int fs_open_file(int dir, const char *path)
{
	AUTO(fd) int fd = fs_open(dir, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) < 0)
		open_failure = errno;
	else if (!S_ISREG(status.st_mode))
		open_failure = EINVAL;
	else
		return fd_take(&fd);
	return fail_again();
}

int fs_open_parent(int dir, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);

	return fs_open_dir(dir, parent);
}

int fs_make_dirs(int dir, const char *path, mode_t mode)
{
	int fd = fs_open_dir(dir, path);

	if (fd < 0 && errno == ENOENT && *path_name(path)) {
		AUTO(mem) char *above = path_parent(path);
		AUTO(fd) int parent = fs_make_dirs(dir, above, mode);

		if (parent < 0 || (mkdirat(parent, path_name(path), mode) < 0 && errno != EEXIST))
			return -1;
		fd = fs_open_dir(parent, path_name(path));
	}
	/* A directory that could not be made is a failure, and not FS_ABSENT. */
	return fd < 0 ? -1 : fd;
}

/* One call tells, where realpath makes one for each name. A link on the way would give ELOOP. */
static bool has_no_link(const char *path)
{
	if (!path_is_plain(path))
		return false;

	AUTO(fd) int fd = open_short(AT_FDCWD, path, O_PATH);

	return fd >= 0 || errno == ENOENT;
}

char *fs_real_path(const char *path)
{
	if (has_no_link(path))
		return text_copy(path);

	char *real = realpath(path, NULL);

	if (!real)
		could_read(-1, path);

	if (real || !*path_name(path))
		return real ? real : text_copy(path);

	AUTO(mem) char *parent = path_parent(path);
	AUTO(mem) char *above = fs_real_path(parent);

	return path_join(above, path_name(path));
}

bool fs_is_missing(int code)
{
	return code == ENOENT || code == ENOTDIR || code == ELOOP;
}

bool fs_is_fault(int code)
{
	static const int answers[] = {EACCES, EPERM, EINVAL, ENXIO, EFBIG, ENODATA, ENAMETOOLONG};

	for (size_t i = 0; i < LENGTH(answers); i++)
		if (code == answers[i])
			return false;
	return code != 0 && !fs_is_missing(code);
}

static int64_t nanoseconds(struct statx_timestamp time)
{
	/* A program can set an mtime that 64 bits of nanoseconds do not hold. */
	const int64_t most = INT64_MAX / 1000000000 - 1;
	int64_t seconds = time.tv_sec > most ? most : time.tv_sec;

	return (seconds < -most ? -most : seconds) * 1000000000 + time.tv_nsec;
}

int fs_stat(int dir, const char *path, struct entry *entry)
{
	AUTO(fd) int parent = -1;
	struct statx status;

	*entry = (struct entry){0};
	if (dir == -1)
		return fail_again();
	if (dir == FS_ABSENT)
		return 0;
	if (strchr(path, '/')) {
		AUTO(mem) char *above = path_parent(path);

		dir = parent = fs_open(dir, above, O_PATH | O_DIRECTORY);
		if (dir < 0)
			return dir == FS_ABSENT ? 0 : -1;
	}
	if (statx(dir, path_name(path), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT,
		  STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
		return errno == ENOENT ? 0 : -1;
	*entry = (struct entry){
		.inode = status.stx_ino,
		.size = status.stx_size,
		.mtime = nanoseconds(status.stx_mtime),
		.ctime = nanoseconds(status.stx_ctime),
		.btime = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0,
		.mode = status.stx_mode,
		.links = status.stx_nlink,
		.owner = status.stx_uid,
		.is_mounted = (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0,
		.group = status.stx_gid,
		.whiteout = S_ISCHR(status.stx_mode) && status.stx_rdev_major == 0 &&
			    status.stx_rdev_minor == 0,
	};
	return 0;
}

int fs_read(int dir, const char *path, size_t limit, struct bytes *out)
{
	AUTO(fd) int fd = fs_open_file(dir, path);

	return fd < 0 ? -1 : fd_read_all(fd, limit, out);
}

int fs_read_link(int dir, const char *path, struct bytes *out)
{
	AUTO(fd) int fd = fs_open(dir, path, O_PATH | O_NOFOLLOW);
	char target[PATH_MAX];
	ssize_t length = fd < 0 ? -1 : readlinkat(fd, "", target, sizeof(target));

	if (length < 0)
		return -1;
	bytes_add(out, target, (size_t)length);
	return 0;
}

/* Gives DT_UNKNOWN for an entry that has gone since it was listed. */
static int type_of(int dir, const struct dirent64 *item)
{
	struct stat status;

	if (item->d_type != DT_UNKNOWN)
		return item->d_type;
	if (fstatat(dir, item->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? DT_UNKNOWN : -1;
	return IFTODT(status.st_mode);
}

int fs_each(int dir, void (*visit)(const char *name, uint64_t inode, int type, void *context),
	    void *context)
{
	enum {
		BLOCK = 32768
	};

	if (dir == -1)
		return fail_again();
	if (dir == FS_ABSENT)
		return 0;
	if (lseek(dir, 0, SEEK_SET) < 0)
		return -1;

	AUTO(mem) char *block = mem_resize(NULL, BLOCK, 1);

	for (;;) {
		ssize_t size = getdents64(dir, block, BLOCK);

		if (size <= 0)
			return size == 0 || errno == ENOENT ? 0 : -1;
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *item = (const void *)(block + at);

			at += item->d_reclen;
			if (text_equal(item->d_name, ".") || text_equal(item->d_name, ".."))
				continue;

			int type = type_of(dir, item);

			if (type < 0)
				return -1;
			if (type != DT_UNKNOWN)
				visit(item->d_name, item->d_ino, type, context);
		}
	}
}

static void add_name(const char *name, uint64_t inode, int type, void *names)
{
	(void)inode;
	(void)type;
	strings_add(names, name);
}

int fs_list(int dir, struct strings *names)
{
	if (fs_each(dir, add_name, names) < 0)
		return -1;
	strings_sort(names);
	return 0;
}

static void add_dir_name(const char *name, uint64_t inode, int type, void *names)
{
	if (type == DT_DIR)
		add_name(name, inode, type, names);
}

int fs_list_dirs(int dir, struct strings *names)
{
	if (fs_each(dir, add_dir_name, names) < 0)
		return -1;
	strings_sort(names);
	return 0;
}

struct block {
	const void *data;
	size_t size;
};

static int write_block(int fd, void *context)
{
	const struct block *block = context;

	return fd_write(fd, block->data, block->size);
}

static int write_new(int dir, const char *name, fs_writer *write, void *context, mode_t mode,
		     bool durable)
{
	AUTO(fd) int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || write(fd, context) < 0 || fchmod(fd, mode) < 0 || (durable && fsync(fd) < 0))
		return -1;
	return close(fd_take(&fd));
}

int fs_create(int dir, const char *name, const void *data, size_t size, mode_t mode)
{
	return write_new(dir, name, write_block, &(struct block){data, size}, mode, false);
}

int fs_save_with(int dir, const char *name, fs_writer *write, void *context)
{
	AUTO(mem) char *staged = text_format(".%s.ephemeral-new", name);

	unlinkat(dir, staged, 0);
	if (write_new(dir, staged, write, context, 0600, true) < 0 ||
	    renameat(dir, staged, dir, name) < 0) {
		int code = errno;

		unlinkat(dir, staged, 0);
		errno = code;
		return -1;
	}
	return fsync(dir);
}

int fs_save(int dir, const char *name, const void *data, size_t size)
{
	return fs_save_with(dir, name, write_block, &(struct block){data, size});
}

int cursor_parent(struct cursor *cursor, const char *path)
{
	char *parent = path_parent(path);

	if (cursor->fd >= 0 && text_equal(cursor->path, parent)) {
		free(parent);
		return cursor->fd;
	}
	cursor_cleanup(cursor);
	cursor->path = parent;
	cursor->fd = fs_open_dir(cursor->root, parent);
	return cursor->fd;
}

int cursor_parent_in(struct cursor *cursor, int root, const char *path)
{
	if (cursor->root != root)
		cursor_cleanup(cursor);
	cursor->root = root;
	return cursor_parent(cursor, path);
}

int cursor_stat(struct cursor *cursor, const char *path, struct entry *entry)
{
	return fs_stat(cursor_parent(cursor, path), path_name(path), entry);
}

void cursor_cleanup(struct cursor *cursor)
{
	fd_cleanup(&cursor->fd);
	free(cursor->path);
	cursor->path = NULL;
}
