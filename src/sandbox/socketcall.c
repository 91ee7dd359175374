#include "sandbox/socketcall.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/fs/fs.h"
#include "sandbox/confine.h"

/* A socket of ours would lead out of a network namespace that the command has made. */
static bool shares_network(int proc, pid_t thread)
{
	AUTO(mem) char *path = text_format("%d/ns/net", thread);
	struct stat ours, theirs;

	return fstatat(proc, "self/ns/net", &ours, 0) == 0 &&
	       fstatat(proc, path, &theirs, 0) == 0 && ours.st_ino == theirs.st_ino;
}

/* With no more rights than the caller has. */
static int make_socket(int domain, int type, int protocol)
{
	int fd = confine_use_capabilities(false) < 0
			 ? -1
			 : socket(domain, type | SOCK_CLOEXEC, protocol);
	int code = errno;

	confine_use_capabilities(true);
	errno = code;
	return fd;
}

int socketcall_attend(int proc, int listener, const struct seccomp_notif *request)
{
	int32_t arguments[3];
	struct iovec ours = {arguments, sizeof(arguments)};
	struct iovec theirs = {(void *)(uintptr_t)(uint32_t)request->data.args[1],
			       sizeof(arguments)};

	if (process_vm_readv((pid_t)request->pid, &ours, 1, &theirs, 1, 0) != sizeof(arguments))
		return -EFAULT;
	if (arguments[0] == AF_VSOCK || !shares_network(proc, (pid_t)request->pid))
		return -EPERM;

	AUTO(fd) int fd = make_socket(arguments[0], arguments[1], arguments[2]);
	struct seccomp_notif_addfd handed = {.id = request->id,
					     .srcfd = (uint32_t)fd,
					     .newfd_flags =
						     arguments[1] & SOCK_CLOEXEC ? O_CLOEXEC : 0};
	int number = fd < 0 ? -1 : ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &handed);

	return number < 0 ? -errno : number;
}
