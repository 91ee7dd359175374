/* Connects a sandbox that has a network of its own to the outside. */
#pragma once

#include "run/helpers.h"

/* Starts beside->proxy where the policy needs one, and adds its service and variables. */
MUST_CHECK int proxy_setup_start(struct helpers *helpers, const struct launch *launch, int alive,
				 struct error *err);
/* Adds NAME=VALUE for each variable that points a program at the proxy. */
void proxy_setup_set_variables(struct strings *env, const struct policy *policy);
