/*
 * claude's prompt history is one file for all projects. A run gets the lines of its workspace, and
 * those that it adds for that workspace are appended to the host's.
 */
#pragma once

#include "session/session.h"

bool claude_prompts_are(const struct layout *layout, const struct history *history);
/* These two give -1 and set errno. */
MUST_CHECK int claude_prompts_copy_in(const struct session *session, const struct history *history);
MUST_CHECK int claude_prompts_save(const struct session *session, const struct history *history);
