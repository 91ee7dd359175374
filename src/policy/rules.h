/* Works out a run's layout from the settings that apply to it. */
#pragma once

#include "policy/policy.h"
#include "policy/profiles.h"

/* Needs policy's workspace, home, cwd and argv. origin is as for policy_build. */
MUST_CHECK int rules_lay_out(struct policy *policy, const struct settings *settings,
			     const struct active_settings *active, const struct strings *env,
			     const struct policy_origin *origin, struct error *err);
