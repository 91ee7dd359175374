/* Runs git on the session's repository, in a sandbox with no network. */
#pragma once

#include "session/session.h"

enum git_view {
	VIEW_START,    /* the repository as the session first saw it */
	VIEW_SESSION,  /* as the session left it */
	VIEW_WRITTEN,  /* only what the session wrote */
	VIEW_WRITABLE, /* as VIEW_SESSION, and what git writes is the session's; the others are
			  read-only */
};

/* Runs a shell script with GIT_DIR set and $1 the common directory. What it prints is untrusted. */
MUST_CHECK int view_run(const struct session *session, const struct repository *repository,
			enum git_view view, const char *script, int out_fd, struct error *err);
/* The same in VIEW_WRITABLE, reading in_fd. The session must be settled afterwards. */
MUST_CHECK int view_write(const struct session *session, const struct repository *repository,
			  const char *script, int in_fd, struct error *err);
