/* Takes the transcripts of a run to the host. */
#pragma once

#include "session/session.h"

/* copies are those of transcripts_seed_read. What is not saved gets a sentence in notices. */
void transcripts_save(const struct session *session, const struct history *history,
		      const struct strings *copies, struct strings *notices);
