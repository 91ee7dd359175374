/* Sets up descriptors 0 to 2 in init, for the command to inherit. None may be a way out. */
#pragma once

#include "sandbox/init.h"

/* Checks ours, and sends a substitute for each that needs one. It wants a mount namespace. */
MUST_CHECK int streams_guard(int channel, struct error *err);
/* Runs while the host's root is still in place. */
MUST_CHECK int streams_take(const struct init_task *launch, struct error *err);
/* Runs in the new root: puts a new pty where terminals were, and gives its slave. */
MUST_CHECK int streams_open_terminal(const struct init_task *launch, struct error *err);
