/* Halts chosen system calls of the command until a thread of init has looked at them. */
#pragma once

#include "sandbox/sandbox.h"

/*
 * Called by init, inside the finished root. It serves the rename helper, the trace and on_listen,
 * as far as sandbox asks for them, for all that this thread starts from then on. Gives -1 and sets
 * errno where no listener can be had; the calls then go on unseen.
 */
int notify_start(const struct sandbox *sandbox, int channel);
/* For init's last steps. If it gives true, the listener will not touch a file again. */
bool notify_try_to_stop(void);
