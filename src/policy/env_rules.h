/* Gathers the command's environment from the settings that apply to a run. */
#pragma once

#include "policy/policy.h"
#include "policy/profiles.h"

/* Fills policy's env and steering; needs its workspace, home and cwd. */
MUST_CHECK int env_rules_apply(struct policy *policy, const struct active_settings *active,
			       const struct strings *remembered, struct error *err);
