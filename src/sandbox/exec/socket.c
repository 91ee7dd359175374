#include "sandbox/exec/socket.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/fd.h"

#define NAME "entrance"

/* The directory's own path may be too long for an address. */
static struct sockaddr_un address_in(int dir)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	char path[FD_PATH_SIZE];

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/" NAME, fd_path(dir, path));
	return address;
}

int exec_socket_open(int dir)
{
	AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address = address_in(dir);

	exec_socket_remove(dir);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

int exec_socket_connect(int dir)
{
	AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = address_in(dir);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return fd_take(&fd);
}

void exec_socket_remove(int dir)
{
	unlinkat(dir, NAME, 0);
}
