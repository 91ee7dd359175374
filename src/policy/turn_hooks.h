/* Where the active profiles want the hooks that follow an agent's turns. */
#pragma once

#include "base/layout.h"
#include "policy/profiles.h"

struct turn_hook_place {
	char *agent; /* whose form of hooks it is */
	char *path;
};

struct turn_hook_places {
	struct turn_hook_place *items; /* one for each agent: the last line that names it */
	size_t count, capacity;
};

MUST_CHECK int turn_hook_places_find(struct turn_hook_places *places,
				     const struct active_settings *active,
				     const struct layout *layout, struct error *err);
void turn_hook_places_cleanup(struct turn_hook_places *places);
