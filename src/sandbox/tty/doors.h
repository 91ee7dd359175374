/* What the launcher does for the command at the user's terminal, beyond relaying it. */
#pragma once

#include "base/text.h"

struct doors {
	int requests; /* written to from inside; or -1 */
	/* Called when that can be read. */
	void (*on_request)(void *context, bool is_foreground);
	/* Called with what the user has typed, before the command gets it. It may change that. */
	void (*on_keys)(void *context, struct bytes *keys);
	void *context;
};
