/* Tells git directories from others, and what each entry in one is. */
#pragma once

#include "changes/changes.h"

/* Where a walk is, as far as git goes. */
struct git_place {
	uint32_t from;	/* where a path's part inside the nearest git directory starts; 0 outside */
	bool internal;	/* false in a directory that only looks like one: it is shown in full */
	bool recreated; /* the session removed the host's, and made one of its own there */
	int repository; /* an index into the session's, or -1 */
};

#define GIT_PLACE_OUTSIDE ((struct git_place){.repository = -1})

enum git_treatment {
	TREAT_AS_FILE,
	TREAT_AS_UNIT,	     /* git itself is asked about it */
	TREAT_ADD_ONLY,	     /* an object: never changed or removed */
	TREAT_AS_STALE_LOCK, /* a lock that the session's git left behind */
};

/* The place of the entries of the directory at path. Either descriptor may be FS_ABSENT. */
struct git_place gitdir_enter(const struct session *session, struct git_place place,
			      const char *path, int upper, int host);
/* Whether the host's entry at path is a repository that no commit may remove. */
bool gitdir_is_repository(const struct session *session, const char *path, int host_parent);
enum git_treatment gitdir_treatment(const struct session *session, struct git_place place,
				    const char *path);
enum git_role gitdir_role(struct git_place place, const char *path);
