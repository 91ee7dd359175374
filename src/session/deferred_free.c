/*
 * Even an idle session has some fifteen directories. Where a filesystem tells the device of each
 * freed block and waits for the answer (ext4 with "discard" and no journal), removing them takes a
 * fifth of a short run.
 *
 * A removed entry keeps its blocks until its last descriptor is closed. So descriptors are sent
 * into a socket that only its own queue refers to, and the kernel's collector of such sockets
 * closes them. The names are gone at once, and no process is left behind.
 */
#include "session/deferred_free.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/fs/tree_walk.h"

enum {
	/* The space of a larger file is free when the removal returns. */
	LARGEST_HELD = 64 << 10,
	DESCRIPTORS_NEEDED = 4 * DEFERRED_FREE_MOST
};

void deferred_free_hold(struct deferred_free *held, int dir, const char *name)
{
	struct rlimit descriptors;

	if (getrlimit(RLIMIT_NOFILE, &descriptors) < 0 || descriptors.rlim_cur < DESCRIPTORS_NEEDED)
		return;

	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, name, name);

	for (size_t seen = 0; seen < DEFERRED_FREE_MOST && tree_walk_next(&walk); seen++) {
		if (walk.type == DT_CHR)
			continue; /* a whiteout has no blocks */
		AUTO(fd) int fd = fs_open(walk.dir, walk.name, O_PATH | O_NOFOLLOW);
		char link[FD_PATH_SIZE];
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0 || status.st_size > LARGEST_HELD)
			continue;
		/* Overlayfs makes its own directories with mode 0. */
		if (S_ISDIR(status.st_mode) && !(status.st_mode & ACCESSPERMS))
			chmod(fd_path(fd, link), S_IRWXU);
		if (S_ISDIR(status.st_mode))
			tree_walk_enter(&walk);
		held->fds[held->count++] = fd_take(&fd);
	}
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
void deferred_free_cleanup(struct deferred_free *held)
{
	int ends[2] = {-1, -1};

	if (held->count > 0 && socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0) {
		send_all(ends[0], held->fds, held->count);
		send_all(ends[0], &ends[1], 1);
	}
	while (held->count > 0)
		fd_cleanup(&held->fds[--held->count]);
	fd_cleanup(&ends[1]);
	fd_cleanup(&ends[0]);
}
