/* Looks names up, connects and listens. The first two block. */
#pragma once

#include "config/hosts/hosts.h"

enum {
	ADDRESS_LIST_LIMIT = 16
};

struct address_list {
	struct address items[ADDRESS_LIST_LIMIT];
	size_t count;
};

/* 127.0.0.1, then ::1. */
extern const struct address_list dial_loopback;

bool dial_is_localhost(const struct address *address);
/* Gives 0 with at least one address, or a code for gai_strerror. */
int dial_resolve(const struct host *host, struct address_list *list);
/*
 * The same for a name that another proxy will look up too. Behind such a proxy there often is no
 * name server for the world, so after one timeout this gives EAI_AGAIN at once for some minutes.
 */
int dial_resolve_if_quick(const struct host *host, struct address_list *list);
/* A TCP socket that does not block, in the caller's network namespace; or -1 and errno. */
int dial_socket(int family);
/*
 * Tries the addresses, each a moment after the one before, on sockets from make_socket. Gives the
 * first that connects, with its place in *chosen; or -1 and errno.
 */
int dial_connect(const struct address_list *list, uint16_t port, int (*make_socket)(int family),
		 size_t *chosen);
/* Gives -1 and errno on failure. */
int dial_listen(const struct address *address, uint16_t port, int (*make_socket)(int family));
