/* The inside of "ephemeral exec": starts a further command for a launcher on the host. */
#pragma once

#include "sandbox/init.h"

/*
 * For init, when somebody waits at the socket of exec. It does not wait for them in turn. A caller
 * that wants a pause is passed back through the socket to_init; see sandbox/pause/pause.h.
 */
void exec_server_admit(const struct init_task *first, int to_init);
