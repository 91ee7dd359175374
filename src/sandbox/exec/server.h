/* The inside of "ephemeral exec": starts a further command for a launcher on the host. */
#pragma once

#include "sandbox/init.h"

/* For init, when somebody waits at the entrance. It does not wait for them in turn. */
void guest_admit(const struct launch *first);
