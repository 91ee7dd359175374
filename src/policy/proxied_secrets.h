/* Which variables hold placeholders inside, and which hosts get their values. */
#pragma once

#include "policy/named_hosts.h"
#include "policy/policy.h"

/*
 * For "secret" and "agent-key" settings. It comes last: no variable may be added afterwards, since
 * any might hold one of the values.
 */
MUST_CHECK int proxied_secrets_choose(struct policy *policy, const struct settings *settings,
				      const struct active_settings *active,
				      struct named_hosts *hosts, const struct strings *remembered,
				      struct error *err);
