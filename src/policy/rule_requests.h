/* Turns one line of a profile, the config or the flags into the rules that it asks for. */
#pragma once

#include "policy/draft.h"
#include "config/settings.h"

/* Like draft_add, for a wish that was made from setting. */
MUST_CHECK int wishes_add(struct draft *draft, const struct wish *wish,
			  const struct setting *setting, struct error *err);
