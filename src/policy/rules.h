/* Turns the settings of a run into its layout. */
#pragma once

#include "policy/git_settings.h"
#include "policy/policy.h"
#include "policy/references/references.h"

/* Fills policy->layout, which has its workspace and home, and git and references with what was read
 * on the way. */
MUST_CHECK int rules_lay_out(struct policy *policy, const struct settings *settings,
			     const struct active_settings *active,
			     const struct policy_origin *origin, struct git_settings *git,
			     struct references *references, struct error *err);
