/* What a commit needs to know of the git unit beyond its changes. */
#pragma once

#include "changes/changes.h"

/* Whether it is a ref, HEAD or the index of a repository that is carried as plain files. */
bool changes_is_git_state(const struct change *change);
/* Whether it is part of the unit, or another file there that can name the session's objects. */
bool changes_go_with_refs(const struct changes *changes, const struct change *change,
			  int repository);
/* Whether the host has only staged something since, so that the session's checkout may win. */
bool repository_host_only_staged(const struct changes *changes, int repository);
/* The hash of the index that the session left; see struct checkout. */
const char *repository_session_index(const struct changes *changes, int repository);
