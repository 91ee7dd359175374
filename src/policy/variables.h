/* Gathers the command's environment from the settings that apply to a run. */
#pragma once

#include "policy/policy.h"
#include "policy/profiles.h"

/*
 * Fills policy->env; needs policy's workspace, home and cwd. steering gets the same, less what
 * came from env files: a session may have written those, so they must not decide what is shown.
 */
int variables_gather(struct policy *policy, const struct selection *selection,
		     const struct strings *remembered, struct strings *steering, struct error *err);
