/* Unix sockets (SOCK_SEQPACKET) with a name in a directory. On failure, -1 and errno. */
#pragma once

/* Gives a listening socket that does not block. It takes the place of an old one. */
int socket_file_listen(int dir, const char *name);
int socket_file_connect(int dir, const char *name);
