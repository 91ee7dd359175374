/* What a session holds that no review shows and no commit writes. It can go to make room. */
#pragma once

#include "changes/changes.h"

/* Whether a path, relative to $HOME, is where some tool keeps what it can make again. */
bool unreviewed_is_known(const char *name);
/* Whether the session has something at path, and all of that is of this kind. */
bool unreviewed_hold(const struct changes *changes, const char *path);
/* For such a path. Gives -1 and sets errno. */
MUST_CHECK int unreviewed_remove(const struct session *session, const char *path);
/* Removes the known caches and what scratch rules took. Gives whether there was anything. */
bool unreviewed_drop(const struct session *session);

/* Only its temporary files: a session that is held for an undo has no use for those. */
void unreviewed_drop_temporary(const struct session *session);
