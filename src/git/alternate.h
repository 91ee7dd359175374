/*
 * The objects that a session's repository starts with. Its own store is empty, and names two
 * alternates, which are read-only binds: the host's store, and hard links to what that has held.
 * An alternate protects nothing from the host's gc; the links do.
 */
#pragma once

#include "sandbox/layer_paths.h"
#include "session/session.h"

enum {
	ALTERNATE_PARTS = 258 /* the packs, each directory of loose objects, and the packs again */
};

/* Adds their paths inside the sandbox, each followed by separator. */
void alternate_list(const struct session *session, size_t repository, char separator,
		    struct bytes *out);
/* Adds the binds for all of a session's repositories. */
MUST_CHECK int alternate_add_binds(const struct session *session, struct layer_paths *layer_paths,
				   struct error *err);

/* The store of links, as a path on the host. */
char *alternate_kept_dir(const struct session *session, size_t repository);
/* Links one part of the host's store. Gives false if links cannot be made, as across mounts. */
bool alternate_keep_part(const struct session *session, size_t repository, int part);
/* The same for all parts. */
bool alternate_keep(const struct session *session, size_t repository);
/* Whether the sandbox cannot read the host's store, so that it must be kept before the start. */
bool alternate_is_closed(const struct repository *repository);
/* Gives the host's disk space back, once nothing of the session's builds on it. */
void alternate_release(const struct session *session);

/* For a session that is a copy of source: gives it the same links, and lists that name its own. */
MUST_CHECK int alternate_inherit(const struct session *session, const struct session *source,
				 struct error *err);

/* Takes back what the session did to the list. upper is its common directory. Sets errno. */
MUST_CHECK int alternate_uncover(int upper);
/*
 * A local clone inherits the list, whose paths exist only inside. If the list at path in upper is
 * such a one, this gives its repository those objects, as a direct clone has them. Gives 1 or 0.
 */
MUST_CHECK int alternate_dissociate(const struct session *session, int upper, const char *path,
				    struct error *err);
