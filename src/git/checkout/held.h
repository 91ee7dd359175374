/*
 * When the host's git moves HEAD and the session's stays, the files that git rewrote must stay too.
 * They are held in the pin, as a checkout of the session's start writes them.
 */
#pragma once

#include "session/session.h"

/*
 * Holds those of the paths that the host has rewritten since the pin, and releases all others.
 * versions are the host's, as git/history.h lists them. Adds each newly held path to added.
 */
MUST_CHECK int held_set(const struct session *session, size_t repository,
			const struct strings *versions, struct strings *added, struct error *err);
/* A file that the user had changed before since, and has only committed, was not. */
bool held_was_rewritten(const char *path, int64_t since);
/* Before a new pin. */
MUST_CHECK int held_release_all(const struct session *session, size_t repository,
				struct error *err);
/* Adds the absolute path of each; sorted. */
MUST_CHECK int held_list(const struct session *session, size_t repository, struct strings *paths,
			 struct error *err);
