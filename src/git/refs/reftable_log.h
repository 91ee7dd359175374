/* git/refs/reflog.h for a repository whose refs are in a reftable, which only git can read and
 * write. */
#pragma once

#include "git/state.h"

/* It takes "git reflog write", which came with git 2.52. An older git keeps the commit's entries.
 */
MUST_CHECK int reftable_log_carry(const struct session *session, size_t repository,
				  const struct git_moves *moves, const struct git_state *host,
				  bool with_head, const char *reason, struct error *err);
