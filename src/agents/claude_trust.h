/*
 * claude's trust in a folder lets that folder's hooks and servers run, and the command can write it
 * as well as the user. So by itself it lasts only for the workspace's later sandboxes. The host's
 * .claude.json gets it only at the user's word.
 */
#pragma once

#include "session/conversations.h"

/* Before a run: adds the trust of earlier runs to the session's .claude.json. */
MUST_CHECK int claude_trust_copy_in(const struct session *session, struct error *err);
/* After it: remembers what is new, and notes that in conversations. */
MUST_CHECK int claude_trust_save(const struct session *session, struct conversations *conversations,
				 struct error *err);
/*
 * After a whole commit with --allow-sensitive: sets the session's new trust in the host's file, and
 * changes nothing else there. After an undo: takes that back. Both say what they did, or could not.
 */
void claude_trust_grant(const struct session *session);
void claude_trust_revoke(const struct session *session);
