/* Takes single changes out of a session. */
#pragma once

#include "changes/selection.h"

/*
 * Afterwards the session sees the host's version of each selected path. The caller has the lock.
 * With keeps_bases, the earlier commits of those paths can still be undone.
 */
MUST_CHECK int discard_selected(const struct selection *selection, bool keeps_bases,
				struct error *err);
