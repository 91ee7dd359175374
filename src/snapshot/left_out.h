/* Which changes stay on this machine when a session is exported, and how the user is told. */
#pragma once

#include "changes/changes.h"

enum omission {
	OMIT_NOTHING,
	OMIT_SILENTLY, /* no work of the session's, or work that archive/git_export.h carries */
	OMIT_OUTSIDE,
	OMIT_SPECIAL,
	OMIT_TRANSCRIPT,
	OMIT_GIT_CONFIG,
	OMIT_GIT_STATE,
	OMIT_WORKTREE,
	OMIT_ACL,
	OMIT_COUNT
};

struct omissions {
	const struct change *first[OMIT_COUNT];
	const struct change *last[OMIT_COUNT];
	size_t count[OMIT_COUNT];
};

/* has_base: the session saw something of the host's at that path. */
enum omission omission_of(const struct changes *changes, const struct change *change,
			  bool has_base);
void omissions_add(struct omissions *omissions, enum omission omission,
		   const struct change *change);
/* Adds a sentence for each kind. */
void omissions_tell(const struct omissions *omissions, const struct changes *changes,
		    struct strings *notices);
