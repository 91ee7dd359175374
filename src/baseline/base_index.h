/* Finds single bases in a session's baseline, which stays on disk: it is as large as the changes.
 */
#pragma once

#include "baseline/baseline.h"

struct lookup {
	struct lookup_place *items; /* sorted by the hash of the path */
	size_t count, capacity;
	struct table_file file;
};

/* A session that has no such file has an empty baseline. */
MUST_CHECK int lookup_open(struct lookup *lookup, const struct session *session, struct error *err);
/* If path has a base, fills *base, which borrows path. */
bool lookup_find(struct lookup *lookup, const char *path, struct base *base);
bool lookup_has(struct lookup *lookup, const char *path);
/* Fails if any base could not be read. What was concluded from its absence is then void. */
MUST_CHECK int lookup_check(const struct lookup *lookup, const struct session *session,
			    struct error *err);
void lookup_cleanup(struct lookup *lookup);
