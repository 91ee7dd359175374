/*
 * Of the host's workspace, a frozen session sees only what git ignores. The mask has a directory
 * for each one that leads to such an entry, and in it a whiteout for each of the host's other
 * entries.
 */
#pragma once

#include "session/session.h"

/* Makes it anew. shown has absolute paths; what the rules name is added. */
MUST_CHECK int mask_make(const struct session *session, struct strings *shown, struct error *err);

struct mask_plan {
	struct strings shown, dirs; /* absolute; sorted */
};

/* What mask_make was given, and the directories that it made. */
MUST_CHECK int mask_load(struct mask_plan *plan, const struct session *session, struct error *err);
/* Covers what the host has in one of those directories now. Gives -1 and sets errno. */
MUST_CHECK int mask_cover_directory(const struct session *session, const struct mask_plan *plan,
				    const char *dir);
void mask_plan_cleanup(struct mask_plan *plan);
