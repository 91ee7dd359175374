/* The network that a command gets. */
#pragma once

#include "base/error.h"
#include "policy/profiles.h"

enum network_mode {
	NETWORK_HOST,
	NETWORK_NONE,
};

struct network {
	enum network_mode mode;
};

/* Checks the value of an option, if that is one of the network's. */
int network_check(const char *key, const char *value, struct error *err);
/* earlier is what a resumed session remembers; what it is to remember now goes to remembered. */
int network_choose(struct network *network, const struct selection *selection,
		   const struct strings *earlier, struct strings *remembered, struct error *err);
void network_cleanup(struct network *network);
