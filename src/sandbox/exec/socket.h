/*
 * The socket in a session's directory through which a guest, a further command, gets into its
 * running sandbox. On failure these give -1 and set errno.
 */
#pragma once

/*
 * A guest shows this file to prove that it is where the launcher is. No process in a sandbox can
 * open that namespace, even if a rule should let it reach the socket.
 */
#define EXEC_SOCKET_PASS "/proc/self/ns/pid"

/* Gives a listening socket. The caller holds the session's lock. */
int exec_socket_open(int dir);
int exec_socket_connect(int dir);
void exec_socket_remove(int dir);
