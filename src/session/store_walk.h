/* Visits each session of a store whose record can be read. */
#pragma once

#include "session/session.h"

struct store_walk {
	struct session session; /* the one at hand; loaded, and not locked */
	const struct store *store;
	struct strings names;
	size_t next;
};

/* These two pass over a damaged session, and note a fault; see base/failure.h. */
struct store_walk store_walk_begin(const struct store *store);
bool store_walk_next(struct store_walk *walk);
void store_walk_cleanup(struct store_walk *walk);
