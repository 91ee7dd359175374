/*
 * Runs the user's lifecycle hooks. They run on the host with the user's full rights, so nothing
 * that an agent could have written may decide what runs: no hook, no link to one, and no directory
 * of their PATH may lie in the workspace.
 */
#pragma once

#include "config/settings.h"
#include "session/session.h"

enum hook_event {
	HOOK_PRE_RUN,
	HOOK_WAITING,
	HOOK_POST_RUN,
	HOOK_PRE_COMMIT,
	HOOK_POST_COMMIT,
	HOOK_POST_DISCARD,
	HOOK_EVENT_COUNT
};

bool hooks_exist(const struct settings *settings, enum hook_event event);
/*
 * Runs the event's hooks with status (the text of status --json) on their standard input.
 * A failing pre- hook gives a refusal; any other that fails is only mentioned.
 */
MUST_CHECK int hooks_run(const struct settings *settings, const struct session *session,
			 enum hook_event event, const struct bytes *status, struct error *err);
