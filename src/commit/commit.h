/* Writes a change set to the host, whole or not at all, and takes that back. */
#pragma once

#include "changes/changes.h"

/* Content to commit for a regular file in place of the session's: the hunks that were taken. */
struct override {
	const char *path;
	struct bytes content;
};

enum resolution {
	RESOLVE_REFUSE,
	RESOLVE_HOST,
	RESOLVE_SESSION
};

struct commit_request {
	enum resolution on_conflict;
	bool allow_sensitive, skip_sensitive;
	const struct override *overrides;
	size_t override_count;
	/* If set, called often during long work. */
	void (*progress)(const char *phase, size_t done, size_t total);
};
