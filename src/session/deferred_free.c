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

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"

enum {
	MOST_HELD = 250, /* one message carries 253 descriptors */
	MOST_STEPS = 600,
	/* The space of a larger file is free when the removal returns. */
	LARGEST_HELD = 64 << 10,
	DESCRIPTORS_NEEDED = 4 * MOST_HELD
};

struct held {
	int fds[MOST_HELD];
	size_t count;
};

static void remove_and_hold(struct held *held, struct tree_walk *walk)
{
	bool is_dir = walk->type == DT_DIR;
	/* A whiteout and a short link have no blocks. */
	bool is_new = !walk->is_leaving && (is_dir || walk->type == DT_REG);
	AUTO(fd) int fd = is_new ? fs_open(walk->dir, walk->name, O_PATH | O_NOFOLLOW) : -1;
	char link[FD_PATH_SIZE];
	struct stat status;
	bool is_removed = unlinkat(walk->dir, walk->name, is_dir ? AT_REMOVEDIR : 0) == 0;

	if (fd < 0 || fstat(fd, &status) < 0)
		return;
	if (!is_removed && S_ISDIR(status.st_mode)) {
		/* Overlayfs makes its own directories with mode 0. */
		if ((status.st_mode & S_IRWXU) != S_IRWXU)
			chmod(fd_path(fd, link), S_IRWXU);
		tree_walk_enter_and_return(walk);
	}
	if (status.st_blocks > 0 && status.st_size <= LARGEST_HELD)
		held->fds[held->count++] = fd_take(&fd);
}

/* As far as it can. What is left, and why, is for remove_tree to find. */
static void remove_first_entries(struct held *held, int dir, const char *name)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, name, name);
	struct rlimit descriptors;

	if (getrlimit(RLIMIT_NOFILE, &descriptors) < 0 || descriptors.rlim_cur < DESCRIPTORS_NEEDED)
		return;
	for (size_t steps = 0; steps < MOST_STEPS && held->count < MOST_HELD; steps++) {
		if (!tree_walk_next(&walk))
			return;
		remove_and_hold(held, &walk);
	}
}

static void send_all(int socket, const int *fds, size_t count)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(MOST_HELD * sizeof(int))];
	} control = {.header = {.cmsg_len = CMSG_LEN(count * sizeof(int)),
				.cmsg_level = SOL_SOCKET,
				.cmsg_type = SCM_RIGHTS}};
	struct msghdr message = {.msg_control = &control,
				 .msg_controllen = CMSG_SPACE(count * sizeof(int))};

	memcpy(control.space + CMSG_LEN(0), fds, count * sizeof(int));
	sendmsg(socket, &message, MSG_DONTWAIT);
}

/* The sender is closed last, since that is what wakes the collector. */
static void held_cleanup(struct held *held)
{
	int code = errno;
	int ends[2] = {-1, -1};

	if (held->count > 0 && socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0) {
		send_all(ends[0], held->fds, held->count);
		send_all(ends[0], &ends[1], 1);
	}
	while (held->count > 0)
		fd_cleanup(&held->fds[--held->count]);
	fd_cleanup(&ends[1]);
	fd_cleanup(&ends[0]);
	errno = code;
}

int deferred_free_tree(int dir, const char *name)
{
	AUTO(held) struct held held = {0};

	remove_first_entries(&held, dir, name);
	return remove_tree(dir, name);
}
