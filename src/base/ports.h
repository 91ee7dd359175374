/* Lists of TCP ports. */
#pragma once

#include "base/mem.h"

struct ports {
	uint16_t *items;
	size_t count, capacity;
};

/* A server's port inside, and the port of the host's loopback that leads to it. */
struct port_pair {
	uint16_t port, host_port;
};

struct port_pairs {
	struct port_pair *items;
	size_t count, capacity;
};

bool ports_contain(const struct ports *ports, uint16_t port);
/* Unless it is there already. */
void ports_add(struct ports *ports, uint16_t port);
void ports_cleanup(struct ports *ports);
void port_pairs_cleanup(struct port_pairs *pairs);
