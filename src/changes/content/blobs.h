/* Reads the two sides of many files with few processes, and bounded memory. */
#pragma once

#include "changes/content/content.h"

struct blob_pair {
	const char *ids[2]; /* NULL for a side without an object */
	uint64_t sizes[2];
	struct bytes sides[2]; /* while it is loaded; empty for a side that is over the limit */
	bool is_missing;       /* a side is, as in a partial clone */
};

struct blob_pairs {
	struct blob_pair *items;
	size_t count, capacity;
	const struct git_source *source;
	uint64_t limit;	   /* on one object */
	size_t first, end; /* the loaded ones */
};

void blob_pairs_add_file(struct blob_pairs *pairs, const struct revision_file *file);
void blob_pairs_add_object(struct blob_pairs *pairs, const char *id);
/* Once all are added. */
MUST_CHECK int blob_pairs_measure(struct blob_pairs *pairs, struct error *err);
/* Makes sure that the one at first is loaded, and those up to end as far as they fit beside it. */
MUST_CHECK int blob_pairs_load(struct blob_pairs *pairs, size_t first, size_t end,
			       struct error *err);
void blob_pairs_cleanup(struct blob_pairs *pairs);

/*
 * Makes a change set, only for showing, of a content's files from first on. It borrows their count
 * pairs, which are loaded.
 */
void blobs_make_changes(struct changes *changes, const struct git_content *content, size_t first,
			struct blob_pair *pairs, size_t count);
