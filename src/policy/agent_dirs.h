/* What a session must remember of the agents' directories; see session/agent_dirs.h. */
#pragma once

#include "policy/history_rules.h"

/* earlier is what a resumed session remembers, or NULL. Runs after the rules were added. */
MUST_CHECK int agent_dirs_remember(const struct files *files, const struct strings *earlier,
				   struct strings *remembered, struct error *err);
