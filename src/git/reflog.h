/* Carries the session's reflog entries over, so that what it amended or rebased can be found. */
#pragma once

#include "git/work.h"

/*
 * Appends the entries of each moved branch, and of HEAD if with_head. Doing it twice adds nothing.
 * A log that cannot be carried is left as it is, since no ref depends on it; a fault is noted.
 */
void reflog_carry(const struct session *session, size_t repository, const struct git_moves *moves,
		  bool with_head);
