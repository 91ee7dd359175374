/* A network as plain data, and the values of the options that open it. */
#pragma once

#include "base/error.h"
#include "config/hosts/hosts.h"

/* In the order of the choices of --net. */
enum network_mode {
	NETWORK_HOST,
	NETWORK_NONE,
	NETWORK_ALLOW,
	NETWORK_PUBLIC,
};

struct ports {
	uint16_t *items;
	size_t count, capacity;
};

/* The lists hold only what has an effect in the mode. */
struct network {
	enum network_mode mode;
	struct host_rules hosts;
	struct ports host_ports, published;
};

/* Checks the value of an option, if that is one of the network's. */
MUST_CHECK int network_check(const char *key, const char *value, struct error *err);
/* Whether key is allow-host, host-port or publish. */
bool network_is_opening(const char *key);
MUST_CHECK int network_add_opening(struct network *network, const char *key, const char *value,
				   struct error *err);
const char *network_mode_name(enum network_mode mode);
bool network_has_proxy(const struct network *network);
bool ports_contain(const struct ports *ports, uint16_t port);
void network_cleanup(struct network *network);
