/*
 * A 32-bit program on x86 makes its sockets with socketcall, whose arguments lie in memory. No
 * filter can tell there whether it asks for vsock, and the caller could change them after a look.
 * So the listener makes the socket itself, and hands it over.
 */
#pragma once

#include <linux/seccomp.h>

/* On 32-bit x86. */
enum {
	X86_SOCKETCALL = 102,
	X86_SOCKET = 359
};

/* proc is /proc. Gives the caller's new descriptor, or a negative errno. */
int socketcall_attend(int proc, int listener, const struct seccomp_notif *request);
