/* Brings a session to rest after a run. The caller holds its lock, and the owner's rights. */
#pragma once

#include "session/session.h"

/*
 * Records the baseline of all that the run touched, drops what changes nothing, and reads what git
 * did. Gives 1 if anything may be left to review, else 0. It is safe to do again after a crash.
 */
MUST_CHECK int settle_run(struct session *session, struct error *err);
/* The same without git's work, and so quicker. Gives whether any file may be left to review. */
MUST_CHECK int settle_files(struct session *session, struct error *err);
/* Before a resume: drops what has become no change, so that the next run sees the host's. */
MUST_CHECK int settle_again(struct session *session, struct error *err);

/* The same for only the files, as if the run had begun at another time. */
MUST_CHECK int settle_as_of(const struct session *session, int64_t started, struct error *err);
