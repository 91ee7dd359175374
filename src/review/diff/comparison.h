/* The two sides of a delta, read and compared. A symlink's content is its target. */
#pragma once

#include "changes/renames/deltas.h"
#include "review/diff/hunks.h"

/* The largest file that is read: to count its lines, for a person, and for a patch. */
enum {
	COUNTING_LIMIT = 2 << 20,
	READING_LIMIT = 8 << 20,
	EXACT_LIMIT = 32 << 20
};

enum form {
	FORM_NONE, /* no content, or the same on both sides */
	FORM_TEXT,
	FORM_BINARY,
	FORM_HUGE,
};

struct comparison {
	const struct hunk_rules *rules; /* set beforehand; NULL for the usual ones */
	bool ignored_space; /* never in a sensitive change or a symlink, whatever the rules say */
	enum form form;
	struct bytes before, after;
	const char *encoding; /* from which the two sides were turned into UTF-8, or NULL */
	struct hunks hunks;   /* for FORM_TEXT */
};

/* Whether an entry of that mode has content: a regular file or a symlink. */
bool comparison_has_content(uint32_t mode);
MUST_CHECK int comparison_make(struct comparison *comparison, const struct changes *changes,
			       const struct delta *delta, size_t limit, struct error *err);
/* The same for a person: a file with a working-tree-encoding is compared as text. */
MUST_CHECK int comparison_make_readable(struct comparison *comparison,
					const struct changes *changes, const struct delta *delta,
					size_t limit, struct error *err);
/* After its two sides were replaced. */
MUST_CHECK int comparison_redo(struct comparison *comparison, const struct change *change,
			       size_t limit, struct error *err);
/* The lines that differ only in white space, where that was ignored. */
size_t comparison_count_passed_over(const struct comparison *comparison);
/* Whether that is all there is to say of the delta. */
bool comparison_is_only_space(const struct comparison *comparison, const struct delta *delta);
void comparison_cleanup(struct comparison *comparison);
