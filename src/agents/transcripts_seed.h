/* The transcripts that history_prepare has copied into a session. */
#pragma once

#include "base/fs/fs.h"
#include "session/session.h"

/* The same for a copy that the session has not touched as for the file that it was made from. */
char *transcripts_seed_describe(const char *path, const struct entry *entry)
	__attribute__((returns_nonnull));
/* Adds the description of each, sorted. */
void transcripts_seed_read(const struct session *session, struct strings *copies);
