/*
 * To git inside, a tracked file that a rule hides would look deleted, and "git commit -a" would
 * record that. So while the command runs, the session's index marks such files as skip-worktree.
 */
#pragma once

#include "session/session.h"

MUST_CHECK int hidden_mark(const struct session *session, const struct repository *repository,
			   struct error *err);
/* Leaves the marks that the user's own index has. */
MUST_CHECK int hidden_unmark(const struct session *session, const struct repository *repository,
			     struct error *err);
