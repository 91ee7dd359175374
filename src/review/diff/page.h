/* One delta for a person to read: a patch that is safe on a terminal, with what patches omit. */
#pragma once

#include "changes/renames/deltas.h"
#include "review/style.h"

struct page_line {
	char *text; /* escaped, without tabs or a newline */
	enum text_style text_style;
	int hunk; /* the hunk that it belongs to, or -1 */
};

struct page {
	struct page_line *items;
	size_t count, capacity;
	size_t hunk_count; /* of those that can be taken one by one; else 0 */
	bool unread;	   /* its content is too large, or could not be read */
};

/* With headers, it has git's header lines, which pagers such as delta go by. */
void page_build(struct page *page, const struct changes *changes, const struct delta *delta,
		bool headers);
/* Takes over text. */
void page_add(struct page *page, enum text_style text_style, char *text);
void page_print(const struct page *page, FILE *out, const char *prefix, bool color);
void page_cleanup(struct page *page);
