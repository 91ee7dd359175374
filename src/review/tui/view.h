/* Where the full-screen review stands: what is unfolded, in sight and under the cursors. */
#pragma once

#include "review/tui/sheet.h"
#include "review/tui/strips.h"

enum {
	LEAST_FOR_SIDE_BY_SIDE = 100 /* columns of text */
};

struct pane {
	size_t cursor, top;
};

struct view {
	struct outline *outline;
	struct {
		size_t *items; /* the topics that are not folded away or hidden */
		size_t count, capacity;
	} visible;
	struct sheet_form form;
	struct sheet sheet; /* of the topic under the cursor */
	struct strips strips;
	struct pane list, text; /* over visible, and over strips */
	size_t height;
	bool in_text;
	bool zoomed;	   /* the text has the whole width */
	bool side_by_side; /* wherever there is room */
	bool only_new;
	char *pattern; /* of the last search, or NULL */
};

/* Where the cursor is, in terms that outlast the outline. */
struct view_place {
	char *path;	 /* NULL unless it is on a file */
	uint32_t number; /* of the line; 0 in the list */
};

#define VIEW_INIT ((struct view){.form.page = USUAL_PAGE_FORM, .height = 1, .strips.width = 80})

/* Shows an outline, in place of any before it, from that place if it is still there. */
void view_begin(struct view *view, struct outline *outline, const struct view_place *place);
struct view_place view_place(const struct view *view);
void view_cleanup(struct view *view);
struct topic *view_topic(const struct view *view);
const struct page_line *view_line(const struct view *view);
/* The hunk under the cursor, if the file's hunks can be taken one by one; else -1. */
int view_hunk(const struct view *view);
bool view_shows_end(const struct view *view);
/* After the form, the notes or what is hidden have changed. The cursor stays where it can. */
void view_reload(struct view *view);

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
/* Opens the groups above a topic, and puts the cursor on it; or on the next, if it is hidden. */
void view_go_to_topic(struct view *view, size_t index);
/* Puts a row of the text near the top, with a little of what comes before it. */
void view_jump(struct view *view, size_t row);
/* The first row of one of the page's lines. */
size_t view_row_of(const struct view *view, size_t line);

/* search.c */
/* Where the pattern is in text, or NULL. Case counts only if the pattern has a capital. */
const char *view_match(const struct view *view, const char *text);
/*
 * Goes to the next name or line that holds the pattern, around the end if need be. It gives up when
 * go_on, which is called now and then with the topics done, gives false.
 */
bool view_search(struct view *view, int direction, bool (*go_on)(size_t done, size_t total));
