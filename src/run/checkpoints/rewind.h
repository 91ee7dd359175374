/*
 * Puts a kept session back to a checkpoint. The result is the session as it would be had it been
 * left alone since then, so the host's later edits show, and conflict only where they would have.
 * What a commit has taken since is the host's, and stays.
 */
#pragma once

#include "session/session.h"

struct rewind {
	uint64_t number;
	struct strings paths; /* absolute; none for all */

	/* What came of it. */
	uint64_t before;	 /* the checkpoint of what was replaced */
	struct strings left_out; /* the bulk that stays as it is */
	struct strings lost;	 /* the checkpoint's bulk, where the session has none now */
	size_t committed;	 /* files that stay for that reason */
	bool git_stays;		 /* likewise */
};

/* The session is locked, and the caller has the owner's rights. */
MUST_CHECK int rewind_session(struct rewind *rewind, struct session *session, struct error *err);
/* Fails where that would, for a session that is still running. It changes nothing. */
MUST_CHECK int rewind_rehearse(const struct rewind *rewind, struct session *session,
			       struct error *err);
void rewind_cleanup(struct rewind *rewind);
