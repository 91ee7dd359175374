/* The git unit's part of a commit: the index lock, the session's pack, and the ref moves. */
#pragma once

#include "commit/commit.h"
#include "commit/journal.h"

/* Adds what must come before any file. Adds to saved a sentence for each tip that is set aside. */
MUST_CHECK int refs_add_to_commit(struct transaction *transaction, const struct changes *changes,
				  const struct commit_plan *plan, struct strings *saved,
				  struct error *err);
/* The command that commits a repository's history and no file, after which git can merge. */
char *refs_history_command(const struct session *session, size_t repository, const char *options);
/* Where the source of a pack step is, relative to the session's directory; NULL for other steps. */
char *refs_pack_source(const struct transaction *transaction, const struct step *step);
/* Whether git's lock on the index is needed for these moves. */
bool refs_move_checkout(const struct git_moves *moves);
