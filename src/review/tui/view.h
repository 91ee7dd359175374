/* Where the full-screen review stands: what is unfolded, in sight and under the cursors. */
#pragma once

#include "review/tui/outline.h"

/* One row of the screen's worth of a page's line. Long lines wrap, so that none hides its end. */
struct strip {
	size_t line, offset, length;
};

struct pane {
	size_t cursor, top;
};

struct view {
	struct outline *outline;
	struct {
		size_t *items; /* the topics that are not folded away */
		size_t count, capacity;
	} visible;
	struct page page; /* of the topic under the cursor */
	struct {
		struct strip *items;
		size_t count, capacity;
	} strips;
	struct pane list, text; /* over visible, and over strips */
	size_t height, text_width;
	bool in_text;
	char *pattern; /* of the last search, or NULL */
};

/* The outline must not be empty. */
void view_begin(struct view *view, struct outline *outline);
void view_cleanup(struct view *view);
struct topic *view_topic(const struct view *view);
/* The hunk under the cursor, if the file's hunks can be taken one by one; else -1. */
int view_hunk(const struct view *view);

/* Wraps the page to text_width, and scrolls both panes to their cursors. */
void view_fit(struct view *view, size_t height, size_t text_width);
/* Moves the cursor of the active pane, and stops at its ends. */
void view_move(struct view *view, long distance);
/* Moves the text and its cursor together, whichever pane is active. */
void view_scroll(struct view *view, long distance);
/* To the next or previous hunk, and on into other files. direction is 1 or -1. */
void view_step_hunk(struct view *view, int direction);
/* Opens or closes a group. Closing anything else goes to the group that holds it. */
void view_fold(struct view *view, bool open);

/* Where the pattern is in text, or NULL. Case counts only if the pattern has a capital. */
const char *view_match(const struct view *view, const char *text);
/*
 * Goes to the next name or line that holds the pattern, around the end if need be. It gives up when
 * go_on, which is called now and then with the topics done, gives false.
 */
bool view_search(struct view *view, int direction, bool (*go_on)(size_t done, size_t total));
