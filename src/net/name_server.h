/* The sandbox's name server. It answers as this machine resolves, each query in a thread. */
#pragma once

#include "net/attempt.h"

struct name_server {
	int datagrams, streams; /* on port 53 of the sandbox's own address */
	bool has_v6;
};

#define NAME_SERVER_CONFIG "nameserver 192.0.0.2\nsearch .\n"

MUST_CHECK int name_server_open(struct name_server *server, struct error *err);
/* Takes one query or connection from fd, which is one of those two sockets. */
void name_server_attend(const struct name_server *server, int fd, struct ways_out ways_out);
