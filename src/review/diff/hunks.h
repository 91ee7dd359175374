/* The differences between two texts, line by line. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* It points into one of the two texts, and holds its newline if it has one. */
struct line {
	const char *text;
	uint32_t size;
	char origin; /* ' ', '+' or '-' */
};

struct hunk {
	char *header;	     /* "@@ -1,3 +1,4 @@ context", raw and without a newline */
	size_t first, count; /* of lines */
};

struct hunks {
	struct hunk *items;
	size_t count, capacity;
	struct {
		struct line *items;
		size_t count, capacity;
	} lines;
	size_t added, removed;
};

size_t hunks_count_lines(const struct bytes *text);
/* Both texts must outlive hunks. */
MUST_CHECK int hunks_find(struct hunks *hunks, const struct bytes *before,
			  const struct bytes *after, struct error *err);
/* Adds before to out, with the hunks applied for which taken is true. */
void hunks_apply(const struct hunks *hunks, const struct bytes *before, const bool *taken,
		 struct bytes *out);
void hunks_cleanup(struct hunks *hunks);
