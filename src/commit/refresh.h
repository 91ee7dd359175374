/* Leaves each index that a transaction wrote as fresh as git would have; see git/index.h. */
#pragma once

#include "commit/journal.h"

enum refresh_round {
	REFRESH_LOCKED, /* the indexes whose lock the transaction still holds */
	REFRESH_NEW,	/* those of the repositories and worktrees that the session made */
};

/* An index that cannot be refreshed stays as it is, which only costs git time. */
MUST_CHECK int refresh_indexes(struct transaction *transaction, enum refresh_round round,
			       struct error *err);

/* The same where the session's git rewrote files, as "git restore" does, and staged nothing new. */
MUST_CHECK int refresh_unwritten_indexes(struct transaction *transaction, struct error *err);
