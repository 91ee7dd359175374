/* A base as the baseline and the logs of a run store it: its path, flags, entry and any hash. */
#pragma once

#include "baseline/base.h"
#include "session/table.h"

/* One number holds the base's own flags, and those of the record that it is a part of. */
enum stored_flag {
	STORED_HASH = 1 << 0,
	STORED_UNKNOWN = 1 << 1,
	STORED_MODE_UNKNOWN = 1 << 2,
	STORED_RACY = 1 << 9,
	/* Of a row of the baseline. */
	STORED_COVERED = 1 << 3,
	STORED_NAME_ONLY = 1 << 4,
	STORED_FROM_COMMIT = 1 << 5,
	STORED_FROM_MERGE = 1 << 7,
	STORED_FROM_SAVE = 1 << 8,
	STORED_FROM_BRANCH = 1 << 11,
	/* Of a sighting in a run's log. */
	STORED_CAME_BY_RENAME = 1 << 10,
};

void base_put(struct bytes *out, const struct base *base, uint64_t record_flags);
/* Its path points into the table. */
struct base base_get(struct table *table, uint64_t *flags);
