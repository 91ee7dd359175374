/* Runs git on the session's repository, or on the agent's content, in a sandbox with no network. */
#pragma once

#include "session/session.h"

#define VIEW_SHOWN "/.ephemeral-git/shown"

/* Only the last two can be written to. */
enum git_view {
	VIEW_HOST,     /* the host as it is now, under the session's rules */
	VIEW_START,    /* as the session first saw it */
	VIEW_SESSION,  /* as the session left it */
	VIEW_WRITTEN,  /* only what the session wrote */
	VIEW_WRITABLE, /* as VIEW_SESSION; what git writes to its directory is the session's */
	VIEW_RUNNING,  /* no sandbox of its own, but the one in which the command runs */
};

struct view_call {
	enum git_view view;
	const char *script;	 /* for sh -e. GIT_DIR is set, and $1 is the common directory */
	const char *const *args; /* from $2 on; or NULL */
	const char *work_tree;	 /* if set, the script runs there, with the user's filters */
	const char *shown;	 /* if set, a directory that is to be seen at VIEW_SHOWN */
	bool writes_shown;
	const struct bytes *input;
	int input_fd;	   /* used in place of input, if above 0 */
	struct bytes *out; /* what it prints is untrusted */
	int out_fd;	   /* used in place of out, if above 0; it is left at its start */
};

/* The repository need not be one of the session's list. Any status but 0 gives -1. */
MUST_CHECK int view_run(const struct session *session, const struct repository *repository,
			const struct view_call *call, struct error *err);
