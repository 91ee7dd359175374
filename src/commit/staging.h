/* Makes the new version of each step of a commit. */
#pragma once

#include "commit/commit.h"
#include "commit/transaction.h"

/* Where a step's new version comes from. */
struct source {
	const struct change *change; /* NULL for a lock or a pack */
	int64_t mtime;
	size_t twin; /* an earlier step that stages the same file, plus one; or 0 */
};

struct staging {
	const struct changes *changes;
	const struct commit_plan *plan;
	struct {
		struct source *items; /* one for each step */
		size_t count, capacity;
	} sources;
};

bool staging_is_merged(const struct staging *staging, const struct change *change);
/* What to write in place of the session's own bytes, or NULL. */
const struct bytes *staging_content(const struct staging *staging, const struct change *change);
/* Once all sources are there: sets their times, and finds the names of one file. */
void staging_order(struct staging *staging);
/*
 * After staging_order. What git ignores was built from the session's sources. Where the host keeps
 * other versions of some, it must seem older than those.
 */
MUST_CHECK int staging_backdate_output(struct staging *staging, struct error *err);
stage_function staging_stage;
void staging_cleanup(struct staging *staging);
