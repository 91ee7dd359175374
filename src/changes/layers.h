/* Readies a session's layers for a run, and brings private layers into the form of the others. */
#pragma once

#include "session/session.h"

/*
 * Makes the directories that are missing, empties the work directories, and copies in the single
 * files. A private layer then holds no whiteouts, since nothing is mounted below it.
 */
MUST_CHECK int layers_prepare(const struct session *session, struct error *err);
/* After a run: a copied file that the command removed becomes a whiteout. */
MUST_CHECK int layers_mark_removed(const struct session *session, struct error *err);
/* Fills session->dropped with what lies in the private home outside every rule. */
void layers_find_dropped(struct session *session);
/* Removes the work directories, whose mode 000 would stop the user's own "rm -rf" or "du". */
void layers_drop_work(const struct session *session);
