/* Builds the sandbox's root, and moves the calling process into it. */
#pragma once

#include "sandbox/root/covers.h"
#include "sandbox/usage.h"

/* Needs a mount namespace of its own, and capabilities in it. Afterwards the host is gone. */
MUST_CHECK int root_enter(const struct sandbox *sandbox, struct storage *storage,
			  struct covers *covers, struct error *err);
