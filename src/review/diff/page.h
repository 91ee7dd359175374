/* One delta for a person to read: a patch that is safe on a terminal, with what patches omit. */
#pragma once

#include "review/diff/comparison.h"
#include "review/diff/word_diff.h"
#include "review/style.h"

struct page_line {
	char *text; /* escaped, without tabs or a newline */
	struct {
		struct text_span *items; /* in order */
		size_t count, capacity;
	} spans;
	enum text_style text_style;
	int hunk;			 /* the hunk that it belongs to, or -1 */
	uint32_t old_number, new_number; /* in the two files, from 1; or 0 */
	uint32_t note;	  /* for the review: the user's note that it shows, from 1; or 0 */
	bool has_partner; /* the nth such removed line of a run became the nth such added one */
};

struct page {
	struct page_line *items;
	size_t count, capacity;
	struct comparison comparison; /* of a delta: what the lines were made from */
	size_t passed_over; /* lines that differ only in white space, and are not shown so */
	bool unread;	    /* its content is too large, or could not be read */
};

struct page_form {
	struct hunk_rules rules; /* white space always counts in a sensitive change */
	enum word_form words;
	bool has_headers; /* as git prints it, for pagers such as delta; else for the review */
};

#define USUAL_PAGE_FORM ((struct page_form){.rules = USUAL_HUNK_RULES})

/* Removed lines up to added, then added ones up to end. Either part may be empty. */
struct page_run {
	size_t added, end;
};

void page_build(struct page *page, const struct changes *changes, const struct delta *delta,
		const struct page_form *form);
/* The two steps of that, between which more can be said. The first makes the comparison. */
void page_add_heading(struct page *page, const struct changes *changes, const struct delta *delta,
		      const struct page_form *form);
void page_add_hunks(struct page *page, const struct hunks *hunks, const struct page_form *form);
void page_add_passed_over(struct page *page);
/* Takes over text. */
struct page_line *page_add(struct page *page, enum text_style text_style, char *text);
/* Says on the page that it could not be made. */
void page_add_failure(struct page *page, const struct error *err);
/* The run of changed lines that starts at that one, with the remarks on them. */
struct page_run page_run_at(const struct page *page, size_t first);
void page_print_line(const struct page_line *line, FILE *out, bool color);
void page_print(const struct page *page, FILE *out, const char *prefix, bool color);
void page_cleanup(struct page *page);
