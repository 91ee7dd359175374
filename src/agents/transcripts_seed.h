/* The transcripts that history_prepare has copied into a session. */
#pragma once

#include "base/fs/fs.h"
#include "session/session.h"

/* The same for a copy that the session has not touched as for the file that it was made from. */
char *transcripts_seed_describe(const char *path, const struct entry *entry)
	__attribute__((returns_nonnull));
/* Adds the description of each, sorted. */
void transcripts_seed_read(const struct session *session, struct strings *copies);

/* These two give -1 and set errno. The first adds the descriptions, which the second stores. */
MUST_CHECK int transcripts_seed_copy_in(const struct session *session,
					const struct history *history, const char *cwd,
					struct bytes *copies);
MUST_CHECK int transcripts_seed_write(const struct session *session, const struct bytes *copies);
