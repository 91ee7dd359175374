/* What protects the user outside and cannot do so inside is said before the run. */
#pragma once

#include "policy/git_settings.h"
#include "policy/policy.h"

/* Switches git's signing off, since the keys are hidden, unless the user's ssh-agent is there. */
void safeguards_settle_signing(struct policy *policy, const struct settings *settings,
			       const struct git_settings *git);
/* For the files of "site-policy" settings. */
MUST_CHECK int safeguards_check_sites(struct policy *policy, const struct active_settings *active,
				      struct error *err);
