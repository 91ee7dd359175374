#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

union fd_control {
	struct cmsghdr header;
	char space[CMSG_SPACE(FD_MESSAGE_MAX * sizeof(int))];
};

void fd_cleanup(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

int fd_write(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (n < 0)
			return -1;
		done += (size_t)n;
	}
	return 0;
}

int fd_append_whole(int fd, const void *data, size_t size)
{
	ssize_t n = TEMP_FAILURE_RETRY(write(fd, data, size));

	if (n < 0)
		return -1;
	if ((size_t)n == size)
		return 0;
	if (ftruncate(fd, lseek(fd, 0, SEEK_CUR) - n) == 0)
		errno = ENOSPC;
	return -1;
}

long fd_read(int fd, void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t n = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));

		if (n < 0)
			return -1;
		if (n == 0)
			break;
		done += (size_t)n;
	}
	return (long)done;
}

int fd_read_all(int fd, size_t limit, struct bytes *out)
{
	char block[16384];

	for (size_t total = 0;;) {
		long n = fd_read(fd, block, sizeof(block));

		if (n < 0)
			return -1;
		total += (size_t)n;
		if (total > limit) {
			errno = EFBIG;
			return -1;
		}
		bytes_add(out, block, (size_t)n);
		if ((size_t)n < sizeof(block))
			return 0;
	}
}

int fd_from_memory(const void *data, size_t size)
{
	AUTO(fd) int fd = memfd_create("ephemeral", MFD_CLOEXEC);

	if (fd < 0 || fd_write(fd, data, size) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	return fd_take(&fd);
}

const char *fd_path(int fd, char buffer[FD_PATH_SIZE])
{
	snprintf(buffer, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
	return buffer;
}

void fd_silence_standard(void)
{
	AUTO(fd) int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; null >= 0 && fd < 3; fd++)
		dup2(null, fd);
}

static void close_between(unsigned first, unsigned last)
{
	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return;
	/* Some container filters refuse close_range. */
	for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd <= (long)last && fd < limit; fd++)
		close((int)fd);
}

void fd_close_others(const int *keep, size_t count)
{
	for (int first = 3;;) {
		int next = -1;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && (next < 0 || keep[i] < next))
				next = keep[i];
		close_between((unsigned)first, next < 0 ? ~0U : (unsigned)next - 1);
		if (next < 0)
			return;
		first = next + 1;
	}
}

int fd_send(int socket, const void *data, size_t size, const int *fds, size_t count)
{
	union fd_control control = {0};
	struct iovec part = {.iov_base = (void *)data, .iov_len = size};
	struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};

	if (count > 0) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(control.space + CMSG_LEN(0), fds, count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

long fd_receive(int socket, void *data, size_t size, int *fds, size_t count)
{
	union fd_control control = {0};
	struct iovec part = {.iov_base = data, .iov_len = size};
	struct msghdr message = {.msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	long n = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	size_t arrived = 0;

	if (n >= 0 && message.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS)
		arrived = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
	for (size_t i = 0; i < count || i < arrived; i++) {
		int fd = -1;

		if (i < arrived)
			memcpy(&fd, control.space + CMSG_LEN(i * sizeof(int)), sizeof(int));
		if (i < count)
			fds[i] = fd;
		else
			close(fd);
	}
	return n;
}
