/*
 * opencode keeps all conversations in one SQLite file, and continues the latest in it. So each run
 * has a copy of the workspace's file, and what it adds is merged back.
 */
#pragma once

#include "session/conversations.h"

bool opencode_store_is(const struct history *history);
/* Before a run. own, unless NULL, becomes the copy's latest conversation. */
MUST_CHECK int opencode_store_copy_in(const struct session *session, const struct history *history,
				      const struct conversation *own, struct error *err);
/* Likewise. For a lock that it was ended with, opencode would wait a minute. */
void opencode_store_drop_locks(const struct session *session);
/* After it: also notes the conversation and the task. The copy is then gone, unless this fails. */
MUST_CHECK int opencode_store_save(const struct session *session, const struct history *history,
				   struct conversations *conversations, struct error *err);
/*
 * Adds a copy of the source's conversation to the workspace's file, and notes it in forks. sources
 * is what the source has noted, and is brought up to date if that is running.
 */
MUST_CHECK int opencode_store_fork(const struct session *fork, const struct session *source,
				   const struct history *history, struct conversations *sources,
				   struct conversations *forks, struct error *err);
/* During a run: the first prompt that was typed into its interface; or NULL. */
char *opencode_store_first_typed(const struct session *session);

/* Kilo has the same store. Gives the name of the agent whose store lies at or in path. */
const char *opencode_store_agent(const char *path);
