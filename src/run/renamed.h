/* Finds the sessions of a project that was renamed, by the identity of its directory. */
#pragma once

#include "session/session.h"

/*
 * If its workspace was renamed to here (which may be NULL), or within its parent, the session
 * follows and is saved. One that another command has locked is left for later.
 */
MUST_CHECK int renamed_follow(struct session *session, const char *here, struct error *err);
/* The same at the end of a run, for the workspace as it was opened at the start. */
MUST_CHECK int renamed_follow_open(struct session *session, int workspace, struct error *err);
