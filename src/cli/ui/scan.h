/* Reads a session's changes, and selects those that the command line names. */
#pragma once

#include "changes/selection.h"
#include "config/settings.h"

/* Anew, if they were read before. If that takes a while, a terminal shows a line meanwhile. */
MUST_CHECK int scan_changes(struct changes *changes, struct session *session, struct error *err);
/* What the PATH arguments name; without any, all. The selection is set even on failure. */
MUST_CHECK int scan_select(struct selection *selection, const struct changes *changes,
			   const struct settings *settings, struct error *err);
