/* Takes from the calling process, for good, the rights that the command must not have. */
#pragma once

#include "base/error.h"

int confine_self(struct error *err);
/* Whether this kernel can shut out the abstract sockets of the host's network. */
bool confine_can_scope(void);
/* For a thread of init: puts its capabilities aside, or takes them up again. Sets errno. */
int confine_use_capabilities(bool use);
