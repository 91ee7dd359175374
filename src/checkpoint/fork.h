/* Makes a session of its own out of a moment. It needs the owner's rights. */
#pragma once

#include "session/session.h"

/*
 * fork is new, locked and without a record. It gets the moment's state, which spoils that, and
 * copies of what the moment shares with its session. It is left as a throwaway, which the next
 * command removes, until the caller has kept it.
 */
MUST_CHECK int fork_fill(struct session *fork, struct session *moment, struct error *err);
