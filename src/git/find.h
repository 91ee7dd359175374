/* Fills session->repositories. */
#pragma once

#include "session/session.h"

/*
 * Adds the workspace's repository, those near the top of each reviewed directory, and their
 * submodules and worktrees. Every start pays for this search, so it is bounded. Any other
 * repository is added once the session has written to it: see changes/settle/adopt.h. Without
 * with_nested, it looks only at those directories themselves.
 */
void find_repositories(struct session *session, bool with_nested);
/* Adds one of the host's, if the rules have it reviewed and it is not known yet. Else gives NULL.
 */
struct repository *find_add_repository(struct session *session, const char *git_dir);
