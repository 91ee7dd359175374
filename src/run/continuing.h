/* Has a session's agent go on with the session's own conversation. */
#pragma once

#include "config/settings.h"
#include "session/session.h"

/* Whether a command of the user's runs in it. One that an editor only holds open counts as kept. */
bool continuing_is_running(const struct session *session);
/* Fails unless the session's first command was a known agent, or one may be running in it. */
MUST_CHECK int continuing_check(const struct session *session, struct error *err);
/* For a running session: types text into its agent's terminal. */
MUST_CHECK int continuing_type(const struct session *session, const char *text, struct error *err);
/*
 * For a resume: makes settings->rest the command that continues the conversation, with
 * settings->prompt if there is one, and sets *cwd to that conversation's directory. A command that
 * the user gave without a prompt, and one that is no agent, stay as they are. settings->prompt is
 * then what has yet to be typed, or NULL. usual is the command that stands for none.
 */
MUST_CHECK int continuing_choose_command(struct settings *settings, const struct session *session,
					 const struct strings *usual, char **cwd,
					 struct error *err);
