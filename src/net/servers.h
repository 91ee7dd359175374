/* Asks the kernel which ports of a loopback are listened on. It connects to none of them. */
#pragma once

#include "config/network_options.h"

/* Each of these gives a socket for asking, or -1 and errno. */
int servers_open_inside(void);
int servers_open_outside(void);
/* Adds the TCP ports on which a client of "localhost" finds a server. Gives -1 and errno. */
MUST_CHECK int servers_list(int fd, struct ports *ports);
/* A socket that becomes readable whenever a TCP socket inside is closed; or -1. */
int servers_watch_closes(void);
