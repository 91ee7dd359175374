/* A topic's page as the review shows it: with the user's notes, and with hunks to choose from. */
#pragma once

#include "review/tui/outline.h"

struct sheet_form {
	struct page_form page;
	bool since_read; /* a file that has changed is compared with the version that was read */
	bool unfolds;
};

struct sheet {
	struct page page;
	struct strings edits;	   /* the names of the file's exact edits */
	struct edit_range *ranges; /* of those, for each hunk */
	size_t hunk_count;	   /* of those that can be taken one by one; else 0 */
	bool is_folded;
	bool is_since_read;
};

/* It notes in the topic what it finds out about folding. */
void sheet_build(struct sheet *sheet, const struct outline *outline, struct topic *topic,
		 const struct sheet_form *form);
/* Whether to see it to its end is to have read the file. */
bool sheet_shows_all(const struct sheet *sheet);
/* "[x]", "[ ]" or "[~]". */
const char *sheet_hunk_mark(const struct sheet *sheet, const struct outline *outline,
			    const struct topic *topic, size_t hunk);
void sheet_take_hunk(const struct sheet *sheet, struct outline *outline, const struct topic *topic,
		     size_t hunk, bool take);
/* Adds a note on one of a file's lines; on the whole file if that is NULL or has no number. */
MUST_CHECK int sheet_add_note(const struct sheet *sheet, struct outline *outline,
			      const struct topic *topic, const struct page_line *line,
			      const char *text, struct error *err);
/* The number in the session's file of that line, or of one near it; at least 1. */
uint32_t sheet_number_near(const struct sheet *sheet, size_t line);
void sheet_cleanup(struct sheet *sheet);
