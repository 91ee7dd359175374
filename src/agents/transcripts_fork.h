/* Copies a transcript under a new id, so that two sessions can each go on with the conversation. */
#pragma once

#include "session/conversations.h"

/*
 * The copy is saved on the host as the fork's own transcripts would be, and noted in forks. The
 * source may be running. A conversation whose transcript is gone is passed over.
 */
MUST_CHECK int transcripts_fork(const struct session *fork, const struct session *source,
				const struct conversation *original, struct conversations *forks,
				struct error *err);
