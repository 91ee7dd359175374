/* Asks the user's proxy for a tunnel, by HTTP or SOCKS5. This blocks, and is safe in threads. */
#pragma once

#include "net/upstream.h"

/* fd is connected to upstream. Gives NULL once it leads to host, or else why it does not. */
char *tunnel_open(int fd, const struct upstream *upstream, const struct host *host);
