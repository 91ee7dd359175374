/* A network as plain data, and the values of the options that open it. */
#pragma once

#include "base/error.h"
#include "base/ports.h"
#include "config/hosts/hosts.h"

/* In the order of the choices of --net. */
enum network_mode {
	NETWORK_HOST,
	NETWORK_NONE,
	NETWORK_ALLOW,
	NETWORK_PUBLIC,
};

/* The lists hold only what has an effect in the mode. */
struct network {
	enum network_mode mode;
	struct host_rules hosts;
	struct ports host_ports, published;
	bool publishes_only_listed; /* by "publish = none" */
};

/* Checks the value of an option, if that is one of the network's. */
MUST_CHECK int network_check(const char *key, const char *value, struct error *err);
/* Whether key is allow-host, host-port or publish. */
bool network_is_opening(const char *key);
MUST_CHECK int network_add_opening(struct network *network, const char *key, const char *value,
				   struct error *err);
/* As allow-host, but a plain name is admitted at whatever local address it has. */
MUST_CHECK int network_admit(struct network *network, const char *value, struct error *err);
/* Those that point a program at a proxy. The list ends with NULL. */
extern const char *const network_proxy_variables[];

const char *network_mode_name(enum network_mode mode);
bool network_has_proxy(const struct network *network);
bool network_publishes_unasked(const struct network *network);
void network_copy(struct network *copy, const struct network *network);
void network_cleanup(struct network *network);
