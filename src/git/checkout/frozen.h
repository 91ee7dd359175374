/*
 * A frozen session sees one commit, whatever the host does. Its files are a cached checkout
 * (cache.h) above the host's directory, of which only what git ignores shows through (mask.h).
 */
#pragma once

#include "session/session.h"

/* What --from names. */
struct frozen_base {
	char *ref, *commit;
	char *branch; /* NULL unless it is one of refs/heads/ */
};

/* Refuses a REF that is no commit of the workspace's repository. */
MUST_CHECK int frozen_base_find(struct frozen_base *base, const struct layout *layout,
				const char *ref, struct error *err);
void frozen_base_cleanup(struct frozen_base *base);

/* Before the first record of a new session. */
void frozen_name(struct session *session, const struct frozen_base *base);
/*
 * Before each run, once the pins are taken. For a new session, base is given, and this also puts
 * HEAD and the index at the commit.
 */
MUST_CHECK int frozen_show(struct session *session, const struct frozen_base *base,
			   struct error *err);
/* Makes the checkout again, if gc has removed it. It does nothing for a shared session. */
MUST_CHECK int frozen_restore(const struct session *session, struct error *err);
/* Adds the absolute path of each file that the host has otherwise than the commit. */
MUST_CHECK int frozen_list_differing(const struct session *session, struct strings *paths,
				     struct error *err);
