/* Works out a run's layout from the settings that apply to it. */
#pragma once

#include "policy/policy.h"
#include "policy/profiles.h"

/* Needs policy's workspace, home, cwd, argv and env. stored is the layout to resume, or NULL. */
int files_lay_out(struct policy *policy, const struct settings *settings,
		  const struct selection *selection, const struct layout *stored,
		  struct error *err);
