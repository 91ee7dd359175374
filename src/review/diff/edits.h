/*
 * A difference as a list of edits: runs of changed lines, without context. The edits of the exact
 * difference are what the user takes and leaves, however the hunks that show them were made.
 */
#pragma once

#include "review/diff/hunks.h"

/* Lines are counted from 0. */
struct line_edit {
	size_t old_from, old_count, new_from, new_count;
	size_t hunk;
};

struct edits {
	struct line_edit *items;
	size_t count, capacity;
};

struct edit_range {
	size_t first, end;
};

/* Where each line of a text starts, and then where the text ends. */
struct line_starts {
	const char **items;
	size_t count, capacity;
};

void line_starts_find(struct line_starts *starts, const struct bytes *text);
void line_starts_cleanup(struct line_starts *starts);

void edits_of_hunks(struct edits *edits, const struct hunks *hunks);
/* Those of the exact difference. */
MUST_CHECK int edits_find(struct edits *edits, const struct bytes *before,
			  const struct bytes *after, struct error *err);
/* Adds a name for each, which no other edit has, and none of another old text. */
void edits_name(const struct edits *edits, const struct bytes *before, const struct bytes *after,
		struct strings *names);
/* Adds before to out, with the edits made for which taken is true. */
void edits_apply(const struct edits *edits, const struct bytes *before, const struct bytes *after,
		 const bool *taken, struct bytes *out);
/* Where an old line is in the new text. One that was changed gives the nearest place. */
size_t edits_follow(const struct edits *edits, size_t line, bool *was_changed);
/* How many lines outside the edits differ all the same, because white space was ignored. */
size_t edits_count_passed_over(const struct edits *edits, const struct bytes *before,
			       const struct bytes *after);
/*
 * Fills ranges with the exact edits that each hunk of shown stands for. Where white space is
 * ignored, neighbouring hunks may share some.
 */
void edits_match(const struct edits *exact, const struct edits *shown, size_t old_lines,
		 struct edit_range *ranges);
void edits_cleanup(struct edits *edits);
