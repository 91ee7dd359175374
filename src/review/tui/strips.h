/* A page cut into rows of the screen. Long lines wrap, so that none hides its end. */
#pragma once

#include "review/diff/page.h"

#define NO_PAGE_LINE SIZE_MAX

/* One row's worth of a line. What is carried over is indented by one, clear of the + and -. */
struct strip_part {
	size_t line, offset, length;
};

struct strip {
	struct strip_part left; /* only side by side; else its line is NO_PAGE_LINE */
	struct strip_part main;
	bool is_halved;
};

struct strips {
	struct strip *items;
	size_t count, capacity;
	size_t width;
	size_t digits;	       /* of a line's number */
	bool has_both_numbers; /* before a line that has the whole width */
};

/* Only a page with lines on both sides is set side by side. */
void strips_cut(struct strips *strips, const struct page *page, size_t width, bool side_by_side);
/* The columns before a line's text. */
size_t strips_margin(const struct strips *strips, const struct page_line *line, bool is_halved);
/* The width of each side, with its margin. A column lies between them. */
size_t strips_half(const struct strips *strips);
/* The line that the cursor stands for in that row: the new one, if it has two. */
size_t strip_line(const struct strip *strip);
