/*
 * An agent's directory shows only what its profile lists. Of what else the command makes at its
 * top, the profile's bookkeeping is dropped, and anything new is work. The record remembers which.
 */
#pragma once

#include "session/session.h"

enum agent_entry {
	AGENT_ENTRY_NONE, /* it is not at the top of such a directory */
	AGENT_ENTRY_BOOKKEEPING,
	AGENT_ENTRY_UNSHOWN, /* the host had one of that name, which a commit could not replace */
	AGENT_ENTRY_NEW,
};

bool agent_dirs_has(const struct session *session, const char *dir);
/* For a path that has no rule of its own. */
enum agent_entry agent_dirs_judge(const struct session *session, const char *path);
/* Whether path lies anywhere in one. */
bool agent_dirs_hold(const struct session *session, const char *path);
