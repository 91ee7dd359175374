/* Connects a sandbox that has a network of its own to the outside. */
#pragma once

#include "run/helpers.h"

/* Starts helpers->proxy where the policy needs one, and adds its service, variables and files. */
MUST_CHECK int proxy_setup_start(struct helpers *helpers, const struct launch *launch, int alive,
				 struct error *err);
/* Adds NAME=VALUE for each variable that points a program at the proxy, if the run has those. */
MUST_CHECK int proxy_setup_set_variables(struct strings *env, const struct policy *policy,
					 struct error *err);
/* Has the proxy of a running session read the admitted hosts again. Others need nothing. */
MUST_CHECK int proxy_setup_reload(const struct session *session, struct error *err);
