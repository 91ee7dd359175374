/*
 * Tells a session's own conversation from the others of its workspace. The transcripts that it has
 * written lie in its upper directories until they are saved.
 */
#pragma once

#include "session/conversations.h"

/* Notes the latest conversation of each agent, and the task. The session may be running. */
void own_transcripts_note(const struct session *session, struct conversations *conversations);
/*
 * Before a run: gives the session a copy of the transcript that is newer than all others, so that
 * the agent's own flag to continue takes that one. Adds the copy's description to copies.
 */
MUST_CHECK int own_transcripts_put_first(const struct session *session,
					 const struct conversation *conversation,
					 struct bytes *copies);

/* Whether the running session's copy is still as own_transcripts_put_first left it. */
bool own_transcripts_is_untouched(const struct session *session,
				  const struct conversation *conversation);
