/* The room that a session takes on disk. A fault is noted. */
#pragma once

#include "session/session.h"

/* Of a directory in the store, or of a session's; shown is its path for a message. */
uint64_t size_of_tree(int dir, const char *path, const char *shown);
/* It may be running. One that is held does not change, so that is measured once. */
uint64_t size_of_session(const struct session *session);

/* What expiry has removed, or would. Only a dry run measures. */
struct removals {
	struct removal {
		char *what;
		uint64_t size;
	} * items;
	size_t count, capacity;
};

void removals_cleanup(struct removals *removals);
