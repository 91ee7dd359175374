/*
 * What reaches the host even if the session is discarded: a refreshed login, and transcripts. Both
 * are the agent's bytes, and are checked as such. What is not taken gets a sentence in notices.
 */
#pragma once

#include "session/session.h"

bool login_is_used(const struct session *session);
/* Before a run: gives the session a copy of each login. */
MUST_CHECK int login_copy_in(const struct session *session, struct error *err);
/* During it: the work of a helper (base/helper.h), whose context is the session. */
void login_work(const void *context, int stop_fd);
/* After it. The session's copies are then gone. */
void login_save(const struct session *session, struct strings *notices);

/*
 * Before a run in cwd: makes the directories that keep a workspace's history, and copies in the
 * transcripts that no overlay shows. The session's own conversations become the latest.
 */
MUST_CHECK int history_prepare(const struct session *session, const char *cwd, struct error *err);
/* After it. Those copies are then gone, unless they could not be saved. */
void history_save(const struct session *session, struct strings *notices);

/*
 * Gives a new fork a copy of each conversation of its source, which may be running. One that cannot
 * be copied gets a sentence in notices.
 */
MUST_CHECK int history_fork(const struct session *fork, const struct session *source,
			    struct strings *notices, struct error *err);

/* Sets *task to the start of the session's first prompt, or to NULL. The session may be running. */
MUST_CHECK int history_task(const struct session *session, char **task, struct error *err);

/*
 * Whether the agent of a running session, which is the context, has read its conversation. gemini
 * takes a prompt before that, and sends it without; its transcript is the only sign.
 */
bool history_is_loaded(const void *context);
