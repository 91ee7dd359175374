/*
 * The search at a start is bounded, so a session may write to a repository that has no pin. The
 * walk then finds its refs as changed files. Adopting it makes it a repository like the others,
 * with the host's present state as its start. Where the host has changed it too, that is not the
 * real start, and it is marked as unsure.
 */
#pragma once

#include "changes/changes.h"

/* Whether the changes hold the refs, HEAD or index of a repository that the host has too. */
bool adopt_is_needed(const struct changes *changes);
/* Adopts each, and saves the record. The changes are void afterwards. Gives whether there was any.
 */
MUST_CHECK int adopt_repositories(struct session *session, const struct changes *changes,
				  struct error *err);
