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
	char *header;		   /* "@@ -1,3 +1,4 @@ context", raw and without a newline */
	size_t first, count;	   /* of lines */
	size_t old_from, new_from; /* how many lines of each text come before it */
};

enum {
	USUAL_CONTEXT = 3,
	MOST_CONTEXT = 1 << 24 /* more lines than a file that is compared can have */
};

struct hunk_rules {
	size_t context; /* lines around each change */
	bool ignores_space;
	bool is_of_words; /* each line is one word, so its indentation means nothing */
};

#define USUAL_HUNK_RULES ((struct hunk_rules){.context = USUAL_CONTEXT})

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
			  const struct bytes *after, struct hunk_rules rules, struct error *err);
void hunks_cleanup(struct hunks *hunks);
