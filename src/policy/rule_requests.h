/* Turns one line of a profile, the config or the flags into the rules that it asks for. */
#pragma once

#include "config/settings.h"
#include "policy/draft.h"

/* Like draft_add, for a request that was made from setting. */
MUST_CHECK int rule_requests_add(struct draft *draft, const struct request *request,
				 const struct setting *setting, struct error *err);
