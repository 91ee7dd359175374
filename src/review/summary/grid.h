/* The lines of a summary: headings, sentences, and entries in aligned columns. */
#pragma once

#include "review/describe.h"
#include "review/style.h"

struct grid_line {
	enum {
		GRID_HEADING,
		GRID_SENTENCE,
		GRID_ENTRY,
		GRID_REF /* no letter, and a column of its own for the name */
	} kind;
	enum text_style text_style;
	char letter;
	struct bytes name; /* escaped */
	struct detail detail;
};

struct grid {
	struct grid_line *items;
	size_t count, capacity;
};

struct grid_line *grid_add_text(struct grid *grid, int kind, enum text_style text_style,
				const char *text);
/* Breaks it into lines of width, unless that is 0. */
void grid_add_sentence(struct grid *grid, const char *text, size_t width);
/* An entry with the delta's letter, name and detail. */
struct grid_line *grid_add_delta(struct grid *grid, const struct changes *changes,
				 const struct delta *delta);
/* Entries are cut to width, unless it is 0. */
void grid_print(const struct grid *grid, FILE *out, size_t width, bool color);
void grid_cleanup(struct grid *grid);
