/*
 * A seed is the lower layer of all trees. Everything in it is the user's, which is what makes a
 * tree writable: an overlay takes a directory's owner from the highest layer that has it.
 *
 * Paths are absolute, and name an entry both on the host and in the seed. What the host lacks or
 * keeps closed is passed over. On failure the functions give -1 and set errno.
 */
#pragma once

#include "base/fs/fs.h"

struct seed {
	int root;
	struct bytes sources; /* the paths of the host's that it was made from, with their stamps */
};

/* Makes the seed stale once the host's entry changes or appears. Call it before reading that. */
void seed_depend_on(struct seed *seed, const char *path);
/* Whether none of the entries has changed. */
bool seed_sources_are_current(struct bytes *sources);

MUST_CHECK int seed_make_dir(const struct seed *seed, const char *path);
/* These two replace what the seed has there. */
MUST_CHECK int seed_write(const struct seed *seed, const char *path, const struct bytes *content,
			  mode_t mode);
MUST_CHECK int seed_link(const struct seed *seed, const char *path, const char *target);
/* Copies a file or a symlink. */
MUST_CHECK int seed_copy(struct seed *seed, const char *path);
/* A directory through which nothing of the host's shows. */
MUST_CHECK int seed_make_opaque_dir(const struct seed *seed, const char *path);
/* Makes a twin of each directory below path that is not the user's. A closed one seems empty. */
MUST_CHECK int seed_add_skeleton(struct seed *seed, const char *path);
/* Copies the entries of path that are no directories. */
MUST_CHECK int seed_copy_files_in(struct seed *seed, const char *path);
