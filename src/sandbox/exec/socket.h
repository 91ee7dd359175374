/* The socket through which a guest, a further command, gets into a running sandbox. */
#pragma once

#include "base/fs/socket_file.h"

/* In the session's directory. Whoever listens holds the session's lock. */
#define EXEC_SOCKET "entrance"

/*
 * A guest shows this file to prove that it is where the launcher is. No process in a sandbox can
 * open that namespace, even if a rule should let it reach the socket.
 */
#define EXEC_SOCKET_PASS "/proc/self/ns/pid"
