/* Chooses the network that a command gets. */
#pragma once

#include "config/network_options.h"
#include "policy/profiles.h"

/* earlier is what a resumed session remembers; what it is to remember now goes to remembered. */
MUST_CHECK int network_choose(struct network *network, const struct active_settings *active,
			      const struct strings *earlier, struct strings *remembered,
			      struct error *err);
