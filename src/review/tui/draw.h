/* Paints the full-screen review with ncurses. All text that it is given is escaped. */
#pragma once

#include <curses.h>

#include "review/tui/view.h"

enum {
	DRAW_LEAST_COLUMNS = 40,
	DRAW_LEAST_LINES = 8
};

/* Lines are drawn with "|" unless the terminal is known to take UTF-8. */
void draw_begin(bool is_utf8);
/* Fits the view to the screen first. Gives false if the screen is too small. */
bool draw_view(struct view *view);
/* Draws the keys from first on, and gives the first that did not fit. */
size_t draw_help(const char *const (*keys)[2], size_t first, size_t count);
/* The last lines; these also bring the terminal up to date. */
void draw_footer(const char *text);
/* As many as fit of the keys, which each have a rank: the lowest are left out last. */
struct key_hint {
	const char *key, *action;
	int rank;
};
void draw_hints(const struct key_hint *hints, size_t count);
/* A line that is being typed, with the terminal's cursor between its two parts. */
void draw_input(const char *before, const char *after);

/* For draw_text.c. It fills exactly width columns, so that a highlight makes a whole bar. */
void draw_field(int y, int x, size_t width, const char *text, attr_t look);
void draw_rule(int y, int x);
/* draw_text.c: one of the view's strips. */
void draw_strip(const struct view *view, size_t row, int y, int x);
