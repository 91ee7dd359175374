/* Paints the full-screen review with ncurses. All text that it is given is escaped. */
#pragma once

#include "review/tui/view.h"

enum {
	DRAW_LEAST_COLUMNS = 40,
	DRAW_LEAST_LINES = 8
};

void draw_define_colors(void);
/* Fits the view to the screen first. Zoomed, the text has the whole width. */
void draw_view(struct view *view, bool zoomed);
void draw_help(const char *const (*keys)[2], size_t count);
/* The last line; it also brings the terminal up to date. */
void draw_footer(const char *text, bool urgent);
