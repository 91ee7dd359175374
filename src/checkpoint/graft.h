/*
 * Gives a moment, at some paths, what another state of the same session has there: the entry of
 * the upper layer, and the bases. Both are settled, so no opaque mark is in the way.
 */
#pragma once

#include "baseline/baseline.h"

enum graft_way {
	GRAFT_MOVE, /* the other state is a moment too, and is spoilt by it */
	GRAFT_COPY,
	GRAFT_LATER, /* only the place is made free; see checkpoint/swap.h */
};

/* The paths are absolute. It is an error if the moment has a file above one that is to come. */
MUST_CHECK int graft_paths(const struct session *moment, const struct session *from,
			   const struct strings *paths, enum graft_way way, struct error *err);
/* Moves the paths, and all of git's state: its directories, the pins, tables and repositories. */
MUST_CHECK int graft_git(struct session *moment, const struct session *from,
			 const struct strings *paths, struct error *err);
/* Puts back what a commit wrote at those of the paths that were changed again after it. */
MUST_CHECK int graft_committed(const struct session *moment, const struct strings *paths,
			       struct error *err);
/* Whether the session has changed anything at or below the path, or hides it. A fault is noted. */
bool graft_is_touched(const struct session *session, const char *path);
