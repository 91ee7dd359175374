/* What a commit to a branch takes out of a session that goes on. It lies beside the journal. */
#pragma once

#include "commit/journal.h"
#include "git/work.h"

/* taken are the absolute paths of the changes. before is NULL if the session had no work stored. */
void branch_record_put(struct transaction *transaction, size_t repository,
		       const struct strings *taken, const struct git_work *before,
		       const struct git_work *after);
/* Whether the commit in dir went to a branch. A fault is noted. */
bool branch_record_exists(const struct session *session, const char *dir);
/* The taken files stop being changes, and the session's work is the one from after. */
MUST_CHECK int branch_record_apply(const struct session *session, const char *dir,
				   struct error *err);
MUST_CHECK int branch_record_revert(const struct session *session, const char *dir,
				    struct error *err);
