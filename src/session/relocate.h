/*
 * A session follows its project when that directory, or one above it, is renamed. Only the record
 * is rewritten, in one step. It notes the rename, by which the paths in all tables are read.
 */
#pragma once

#include "session/session.h"

/* A path from a table, as it is now. */
char *relocate_stored_path(const struct session *session, const char *path);
/*
 * Changes the session in memory so that its workspace is at another place. Gives false, and changes
 * nothing, if its rules do not fit there.
 */
bool relocate_session(struct session *session, const char *workspace);
