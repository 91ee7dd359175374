/* The variables that no setting lists, and that are passed since they cannot be secrets. */
#pragma once

#include "policy/policy.h"

/* Runs once the layout stands. named are those that hooks and servers read, each with its file. */
void plain_variables_pass(struct policy *policy, const struct active_settings *active,
			  const struct setting_list *named);
