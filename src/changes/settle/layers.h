/* Readies a session's layers for a run, and brings private layers into the form of the others. */
#pragma once

#include "session/session.h"

/*
 * Makes the directories that are missing, empties the work directories, and copies in the single
 * files. A private layer then holds no whiteouts, since nothing is mounted below it.
 * beneath is the session on which a throwaway lies, or NULL.
 */
MUST_CHECK int layers_prepare(const struct session *session, const struct session *beneath,
			      struct error *err);
/* Makes only the upper directories that are missing. Gives whether there were any. */
MUST_CHECK int layers_add_missing(const struct session *session, struct error *err);
/* After a run that was killed as it started: removes the layers that it had not finished making. */
MUST_CHECK int layers_drop_unfinished(const struct session *session, struct error *err);
/* After a run: a copied file that the command removed becomes a whiteout. */
MUST_CHECK int layers_mark_removed(const struct session *session, struct error *err);
/* After a run: a scratch file that is still as the host's goes, and the next run copies it anew. */
MUST_CHECK int layers_drop_same_copies(const struct session *session, struct error *err);
/* Removes the work directories, whose mode 000 would stop the user's own "rm -rf" or "du". */
void layers_drop_work(const struct session *session);
