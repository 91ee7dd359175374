/* Reads a session's changes, and shows on a terminal that this goes on if it takes a while. */
#pragma once

#include "cli/cli.h"

/* Reads call->changes (anew, if they were read before) and selects the PATH arguments. */
MUST_CHECK int scan_quietly(struct invocation *call, struct error *err);
/* The same with a line of progress, which is cleared again when it returns. */
MUST_CHECK int scan_changes(struct invocation *call, struct error *err);
