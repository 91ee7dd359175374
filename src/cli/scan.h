/* Reads a session's changes, and shows on a terminal that this goes on if it takes a while. */
#pragma once

#include "cli/cli.h"

/* Like pick_changes. The line of progress is cleared again when it returns. */
int scan_changes(struct invocation *call, struct error *err);
