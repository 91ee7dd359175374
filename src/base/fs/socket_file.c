#include "base/fs/socket_file.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/fd.h"

/* The directory's own path may be too long for an address. */
static struct sockaddr_un address_in(int dir, const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	char path[FD_PATH_SIZE];

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s", fd_path(dir, path), name);
	return address;
}

int socket_file_listen(int dir, const char *name)
{
	AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address = address_in(dir, name);

	unlinkat(dir, name, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

int socket_file_connect(int dir, const char *name)
{
	AUTO(fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = address_in(dir, name);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return fd_take(&fd);
}
