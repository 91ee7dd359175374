/* Takes away, for good, the rights that the command must not have. */
#pragma once

#include "base/error.h"

/*
 * For the thread of init that starts processes: all but the loss of the capabilities that it has.
 * Commands that inherit this share one Landlock domain, and so their abstract sockets.
 */
MUST_CHECK int confine_descendants(bool host_network, bool has_listener, struct error *err);
/* For each of those processes. */
MUST_CHECK int confine_drop_capabilities(struct error *err);
/* Whether this kernel can shut out the abstract sockets of the host's network. */
bool confine_can_scope(void);
/* For a thread of init: puts its capabilities aside, or takes them up again. Sets errno. */
int confine_use_capabilities(bool use);
