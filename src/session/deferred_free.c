/*
 * Even an idle session has some thirty directories, most of them overlayfs's. Where a filesystem
 * tells the device of each freed block and waits for the answer (ext4 with "discard" and no
 * journal), removing them takes several times as long as the rest of a run.
 *
 * A removed entry keeps its blocks until its last descriptor is closed. So descriptors are sent
 * into a socket that only its own queue refers to, and the kernel's collector of such sockets
 * closes them. The names are gone at once, and no process is left behind.
 */
#include "session/deferred_free.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs/fs.h"

enum {
	/* The space of a larger file is free when the removal returns. */
	LARGEST_HELD = 64 << 10,
	DESCRIPTORS_NEEDED = 4 * DEFERRED_FREE_MOST
};

struct listing {
	struct deferred_free *deferred_free;
	int dir;
};

/* Overlayfs makes its own directories with mode 0. */
static int open_any_dir(int dir, const char *name)
{
	int fd = fs_open_dir(dir, name);

	if (fd >= 0 || errno != EACCES)
		return fd;

	AUTO(fd) int handle = fs_open(dir, name, O_PATH | O_DIRECTORY);
	char link[FD_PATH_SIZE];

	if (handle < 0 || chmod(fd_path(handle, link), S_IRWXU) < 0)
		return -1;
	return fs_open_dir(handle, "");
}

static void remove_entry(const char *name, uint64_t inode, int type, void *context)
{
	const struct listing *listing = context;
	struct deferred_free *deferred_free = listing->deferred_free;
	struct stat status;

	(void)inode;
	if (deferred_free->looks == DEFERRED_FREE_MOST)
		return;
	deferred_free->looks++;

	AUTO(fd)
	int fd = type == DT_DIR ? open_any_dir(listing->dir, name)
				: fs_open(listing->dir, name, O_PATH | O_NOFOLLOW);

	if (type == DT_DIR)
		best_effort(fs_each(fd, remove_entry,
				    &(struct listing){deferred_free, fd})); /* see reclaim.h */
	else if (fstat(fd, &status) < 0 || status.st_size > LARGEST_HELD)
		fd_cleanup(&fd);
	unlinkat(listing->dir, name, type == DT_DIR ? AT_REMOVEDIR : 0);
	if (fd >= 0)
		deferred_free->fds[deferred_free->count++] = fd_take(&fd);
}

void deferred_free_remove(struct deferred_free *deferred_free, int dir, const char *name)
{
	struct rlimit descriptors;

	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 &&
	    descriptors.rlim_cur >= DESCRIPTORS_NEEDED)
		remove_entry(name, 0, DT_DIR, &(struct listing){deferred_free, dir});
}

static void send_all(int socket, const int *fds, size_t count)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(DEFERRED_FREE_MOST * sizeof(int))];
	} control = {.header = {.cmsg_len = CMSG_LEN(count * sizeof(int)),
				.cmsg_level = SOL_SOCKET,
				.cmsg_type = SCM_RIGHTS}};
	struct msghdr message = {.msg_control = &control,
				 .msg_controllen = CMSG_SPACE(count * sizeof(int))};

	memcpy(control.space + CMSG_LEN(0), fds, count * sizeof(int));
	sendmsg(socket, &message, MSG_DONTWAIT);
}

/* The sender is closed last, since that is what wakes the collector. */
void deferred_free_cleanup(struct deferred_free *deferred_free)
{
	int ends[2] = {-1, -1};

	if (deferred_free->count > 0 &&
	    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0) {
		send_all(ends[0], deferred_free->fds, deferred_free->count);
		send_all(ends[0], &ends[1], 1);
	}
	while (deferred_free->count > 0)
		fd_cleanup(&deferred_free->fds[--deferred_free->count]);
	fd_cleanup(&ends[1]);
	fd_cleanup(&ends[0]);
}
