/* The repositories' part of a commit: the index lock, the packs, and the ref moves. */
#pragma once

#include "commit/commit.h"
#include "commit/journal.h"
#include "git/objects.h"

/* Adds what must come before any file. Adds to saved a sentence for each tip that is set aside. */
MUST_CHECK int refs_add_to_commit(struct transaction *transaction, const struct commit_plan *plan,
				  struct strings *saved, struct error *err);
/* Adds the steps for the packs that the host lacks. */
MUST_CHECK int refs_add_packs(struct transaction *transaction, size_t repository,
			      enum pack_source source, struct error *err);
/* Where the source of a pack step is, relative to the session's directory. Else NULL, with errno
 * set. */
char *refs_pack_source(const struct transaction *transaction, const struct step *step);

/* The command that takes a repository's commits under a name of their own, for git to merge. */
char *refs_branch_command(const struct session *session, size_t repository, const char *options);

/* The command with which the user merges a ref there. */
char *refs_merge_command(const struct session *session, size_t repository, const char *ref);
