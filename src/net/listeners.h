/*
 * The listening sockets that the proxy serves. A socket belongs to the network namespace in which
 * it was made, whoever holds it; so init makes those of the inside, and sends them over a channel.
 */
#pragma once

#include "policy/network.h"

enum listener_kind {
	LISTENER_PROXY,
	LISTENER_HOST_PORT,
	LISTENER_PUBLISHED,
};

struct listener {
	int fd;
	enum listener_kind kind;
	uint16_t port;
};

struct listeners {
	struct listener *items;
	size_t count, capacity;
};

/* Where the proxy listens inside. */
uint16_t listeners_proxy_port(const struct network *network);
/* In the launcher, once the proxy runs: listens on the published ports. */
MUST_CHECK int listeners_open_outside(int channel, const struct network *network,
				      struct error *err);
/* In init, after that: listens inside. The context is the struct network. */
MUST_CHECK int listeners_open_inside(int channel, const void *context, struct error *err);

/* In the proxy: waits for them all. Gives false if the sandbox never came to stand. */
bool listeners_receive(int channel, struct listeners *listeners);
/* In the proxy, after that, from any thread: dial_socket for the inside, if a port is published. */
int listeners_inside_socket(int family);
void listeners_cleanup(struct listeners *listeners);
