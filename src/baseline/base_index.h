/* Finds single bases in a session's baseline, which stays on disk: it is as large as the changes.
 */
#pragma once

#include "baseline/baseline.h"

struct base_index {
	struct lookup_place *items; /* sorted by the hash of the path */
	size_t count, capacity;
	struct table_file file;
};

/* A session that has no such file has an empty baseline. */
MUST_CHECK int base_index_open(struct base_index *lookup, const struct session *session,
			       struct error *err);
/* If path has a base, fills *base, which borrows path. */
bool base_index_find(struct base_index *lookup, const char *path, struct base *base);
bool base_index_has(struct base_index *lookup, const char *path);
/* Fails if any base could not be read. What was concluded from its absence is then void. */
MUST_CHECK int base_index_check(const struct base_index *lookup, const struct session *session,
				struct error *err);
void base_index_cleanup(struct base_index *lookup);
