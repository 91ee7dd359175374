/*
 * A session in a few numbers, for a list of many. Those of a kept session are stored with the
 * versions of all that they rest on, on both sides, and are worked out anew if any of that differs.
 */
#pragma once

#include "changes/selection.h"

struct figures {
	uint64_t files, added, removed; /* without what git ignores, and without git's own files */
	bool git_changed, ignored_changed; /* whether there is work of those two kinds */
	bool has_changes;		   /* whether all the above is known */
	uint64_t size;
	char *branch; /* NULL without one */
};

/* If it fails, the changes are not known, and the rest is. */
MUST_CHECK int figures_read(struct figures *figures, const struct session *session,
			    struct error *err);
/* Adds the files and the lines of a change set, or of its part in the workspace. */
void figures_count(struct figures *figures, const struct changes *changes, bool only_workspace);
void figures_count_selected(struct figures *figures, const struct selection *selection);
/* "3 files +48 -12"; where none is counted, "git, ignored files". out is empty. */
void figures_describe(struct bytes *out, const struct figures *figures);
/* For a change to the session that leaves no other trace, such as the removal of a cache. */
void figures_forget(const struct session *session);
void figures_cleanup(struct figures *figures);
