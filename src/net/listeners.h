/* The listening sockets that the proxy serves, inside the sandbox and on the host. */
#pragma once

#include "config/network_options.h"

/* How a connection came to the proxy. */
enum way {
	WAY_PROXY,     /* as an HTTP request */
	WAY_ROUTE,     /* as a SYN for an address outside; it has no listener */
	WAY_HOST_PORT, /* as a SYN for a port that stands for the host's; its listener is deaf */
	WAY_PUBLISHED, /* from the host */
};

struct listener {
	int fd;
	enum way way;
	struct address address; /* the one that it listens on */
	uint16_t port;		/* inside */
	uint16_t host_port;	/* only a published port may have another number there */
};

struct listeners {
	struct listener *items;
	size_t count, capacity;
	int epoll;
};

/* An event of the proxy's is about a descriptor, or else about the address of a connection. */
#define EVENT_OF_FD(fd) ((uintptr_t)(fd) << 1 | 1)

/* Where the proxy listens inside. */
uint16_t listeners_proxy_port(const struct network *network);
/* Opens the proxy's own port and those that the user publishes. */
MUST_CHECK int listeners_open(struct listeners *listeners, const struct network *network,
			      struct error *err);
/* Makes the host's ports that are forwarded those that the network admits. */
MUST_CHECK int listeners_forward(struct listeners *listeners, const struct network *network,
				 struct error *err);
/* With a host_port of 0 it takes a free one. Gives the host's port, or -1 and errno. */
int listeners_publish(struct listeners *listeners, uint16_t port, uint16_t host_port);
void listeners_withdraw(struct listeners *listeners, uint16_t port);
/* One that has this port on either side; or NULL. */
const struct listener *listeners_find(const struct listeners *listeners, uint16_t port);
/* The one that stands for this port of the host's; or NULL. */
const struct listener *listeners_find_forward(const struct listeners *listeners,
					      const struct address *address, uint16_t port);
void listeners_cleanup(struct listeners *listeners);
