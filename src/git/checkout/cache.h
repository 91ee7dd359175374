/*
 * The checkouts that frozen sessions lie on. Each is made once, is shared by all sessions of its
 * commit, and is never written to again. docs/formats.md has the format.
 */
#pragma once

#include "session/session.h"

/* The workspace's repository, or one of its submodules. */
struct cached_part {
	char *place; /* of its work tree, relative to the workspace */
	char *commit;
	char *index; /* the path of its index file */
};

struct cached_parts {
	struct cached_part *items; /* the workspace's first */
	size_t count, capacity;
};

/* The name for a checkout of session->from_commit, as this repository is set up now. */
char *cache_name(const struct session *session);
/* Makes the session's checkout unless it is there. The record must name it already. */
MUST_CHECK int cache_ensure(const struct session *session, struct cached_parts *parts,
			    struct error *err);
/* For a session that has just been synced, and its checkout with it. It may have none. */
void cache_note_synced(const struct session *session);
void cached_parts_cleanup(struct cached_parts *parts);

/* The repository of the session's whose work tree is at place, or NULL. */
struct repository *cache_find_repository(const struct session *session, const char *place);
