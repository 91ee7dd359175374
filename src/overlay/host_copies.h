/*
 * Copies of the host's entries, in a lower layer of the session's, for what a rootless overlay
 * cannot use as it is:
 *
 *   - a directory with a mount below it. Its copy ("skeleton") replaces the host's directory. Its
 *     subdirectories are layers of their own, so they are only mount points in it.
 *   - entries of another owner or group, which overlayfs cannot copy up. Their copies ("adopted")
 *     are the user's own, and lie above the host's.
 */
#pragma once

#include "session/session.h"

/* Makes them anew. With adopt it looks for foreign entries even where a layer's root is not one. */
MUST_CHECK int host_copies_prepare(const struct session *session, bool adopt, struct error *err);
/*
 * Looks at up to budget entries of the workspace, from the top, for foreign ones that were not
 * adopted. Gives the first, or NULL.
 */
char *host_copies_find_foreign(const struct session *session, size_t budget);
