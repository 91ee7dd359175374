/* Reads a kept session's changes with all of its repositories known. */
#pragma once

#include "changes/changes.h"
#include "session/session.h"

/*
 * changes_read, but a repository is adopted first if the host has come to have it since the run, or
 * if a release that pinned fewer made the session. See changes/settle/adopt.h.
 */
MUST_CHECK int adopting_read_changes(struct changes *changes, struct session *session,
				     struct error *err);
