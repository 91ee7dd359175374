#include "review/tui/draw.h"

#include <curses.h>
#include <string.h>

#include "review/columns.h"
#include "review/describe.h"
#include "review/words.h"

enum {
	LIST_LEAST = 18,
	LIST_MOST = 48,
	GUTTER = 1,
	HELP_KEY_WIDTH = 20
};

static bool colored;

void draw_define_colors(void)
{
	static const short colors[TEXT_STYLE_COUNT] = {
		[TEXT_STYLE_NOTE] = COLOR_YELLOW, [TEXT_STYLE_WARNING] = COLOR_RED,
		[TEXT_STYLE_HUNK] = COLOR_CYAN,	  [TEXT_STYLE_ADDED] = COLOR_GREEN,
		[TEXT_STYLE_REMOVED] = COLOR_RED,
	};

	colored = has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short text_style = TEXT_STYLE_NOTE; colored && text_style < TEXT_STYLE_COUNT;
	     text_style++)
		init_pair(text_style, colors[text_style], -1);
}

static attr_t look_of(enum text_style text_style)
{
	attr_t look = text_style == TEXT_STYLE_HEADER || text_style == TEXT_STYLE_WARNING
			      ? A_BOLD
			      : A_NORMAL;

	return colored && text_style >= TEXT_STYLE_NOTE ? look | (attr_t)COLOR_PAIR(text_style)
							: look;
}

/* Fills exactly width columns, so that a highlight makes a whole bar. */
static void put_field(int y, int x, size_t width, const char *text, attr_t look)
{
	attrset(look);
	mvhline(y, x, ' ' | look, (int)width);
	addnstr(text, (int)columns_fit(text, width));
	attrset(A_NORMAL);
}

static void put_between(int y, size_t width, const char *left, const char *right, attr_t look)
{
	AUTO(bytes) struct bytes line = {0};
	size_t tail = columns_width(right) + 1 < width ? columns_width(right) + 1 : 0;

	columns_add_elided(&line, left, width - tail);
	put_field(y, 0, width, bytes_text(&line), look);
	if (tail > 1)
		put_field(y, (int)(width - tail) + 1, tail - 1, right, look);
}

static char sign_of(const struct topic *topic)
{
	if (topic->kind == TOPIC_FILE)
		return describe_letter(topic->delta);
	if (topic->kind == TOPIC_VERSION)
		return describe_kind(revision_file_kind(&topic->content->files.items[topic->part]));
	if (!outline_can_open(topic))
		return ' ';
	return topic->open ? 'v' : '>';
}

static attr_t look_of_topic(const struct topic *topic)
{
	bool urgent = topic->kind != TOPIC_NOTICES && topic->section < SECTION_CHANGES;

	if (topic->depth == 0)
		return look_of(urgent ? TEXT_STYLE_WARNING : TEXT_STYLE_HEADER);
	return topic->content || topic->taken + topic->split > 0 ? A_NORMAL : A_DIM;
}

static void draw_topic(const struct view *view, size_t row, int y, size_t width)
{
	const struct topic *topic = &view->outline->items[view->visible.items[row]];
	AUTO(bytes) struct bytes line = {0}, label = {0}, count = {0};
	size_t indent = topic->depth < width / 6 ? topic->depth : width / 6;
	attr_t look = look_of_topic(topic);

	if (row == view->list.cursor)
		look = view->in_text ? look | A_UNDERLINE : A_REVERSE;
	if (outline_is_group(topic) && !topic->open)
		words_number(&count, topic->leaves);
	bytes_printf(&line, "%s %*s%c ", outline_mark(topic), (int)indent, "", sign_of(topic));
	outline_label(&label, view->outline, topic);

	size_t used = line.size + count.size + 1, room = width > used ? width - used : 0;

	if (topic->kind == TOPIC_REVISION)
		bytes_add(&line, bytes_text(&label), columns_fit(bytes_text(&label), room));
	else
		columns_add_elided(&line, bytes_text(&label), room);
	put_between(y, width, line.data, bytes_text(&count), look);
}

static bool is_left(const struct view *view, const struct page_line *line)
{
	const struct topic *topic = view_topic(view);

	return view->page.hunk_count > 0 && line->hunk >= 0 &&
	       !outline_has_hunk(view->outline, topic, (size_t)line->hunk);
}

static void mark_matches(const struct view *view, const char *text, int y, int x)
{
	for (const char *at = text; (at = view_match(view, at)); at += strlen(view->pattern)) {
		AUTO(mem) char *before = text_copy_n(text, (size_t)(at - text));

		mvchgat(y, x + (int)columns_width(before), (int)columns_width(view->pattern),
			A_REVERSE | A_BOLD, 0, NULL);
	}
}

static void draw_strip(const struct view *view, size_t row, int y, int x)
{
	const struct strip *strip = &view->strips.items[row];
	const struct page_line *line = &view->page.items[strip->line];
	AUTO(bytes) struct bytes text = {0};
	bool left = is_left(view, line), here = view->in_text && row == view->text.cursor;

	bytes_add(&text, " ", strip->offset > 0);
	bytes_add(&text, line->text + strip->offset, strip->length);
	put_field(y, x + GUTTER, view->text_width, text.data,
		  left ? A_DIM : look_of(line->text_style));
	mark_matches(view, text.data, y, x + GUTTER);
	put_field(y, x, GUTTER, here ? ">" : " ", here ? A_REVERSE : A_NORMAL);
}

/* A hunk's first line begins with "@@ ", where its mark fits without moving anything. */
static void draw_hunk_mark(const struct view *view, size_t row, int y, int x)
{
	const struct strip *strip = &view->strips.items[row];
	const struct page_line *line = &view->page.items[strip->line];

	if (view->page.hunk_count > 0 && line->text_style == TEXT_STYLE_HUNK && strip->offset == 0)
		put_field(y, x + GUTTER, 3, is_left(view, line) ? "[ ]" : "[x]",
			  look_of(TEXT_STYLE_HUNK));
}

static void draw_title(const struct view *view)
{
	const struct changes *changes = view->outline->changes;
	AUTO(bytes) struct bytes left = {0}, right = {0};
	size_t seen = view->text.top + view->height;

	bytes_printf(&left, " %s  ", changes->session->name);
	describe_place(&left, changes, changes->session->layout.workspace);
	bytes_add_text(&right, "taking ");
	outline_describe_total(&right, view->outline);
	bytes_printf(&right, "  %3zu%% ",
		     seen < view->strips.count ? 100 * seen / view->strips.count : 100);
	put_between(0, (size_t)COLS, left.data, right.data, A_REVERSE);
}

static size_t list_width(void)
{
	size_t width = (size_t)COLS * 3 / 8;

	if (width > LIST_MOST)
		return LIST_MOST;
	return width < LIST_LEAST ? LIST_LEAST : width;
}

void draw_view(struct view *view, bool zoomed)
{
	size_t width = zoomed ? 0 : list_width();
	int x = zoomed ? 0 : (int)width + 1;

	erase();
	if (COLS < DRAW_LEAST_COLUMNS || LINES < DRAW_LEAST_LINES) {
		put_field(0, 0, (size_t)COLS, "The window is too small", A_NORMAL);
		return;
	}
	view_fit(view, (size_t)LINES - 2, (size_t)(COLS - x - GUTTER));
	draw_title(view);
	for (size_t i = 0; i < view->height; i++) {
		int y = (int)i + 1;

		if (!zoomed && view->list.top + i < view->visible.count)
			draw_topic(view, view->list.top + i, y, width);
		if (!zoomed)
			put_field(y, x - 1, 1, "|", A_DIM);
		if (view->text.top + i < view->strips.count) {
			draw_strip(view, view->text.top + i, y, x);
			draw_hunk_mark(view, view->text.top + i, y, x);
		}
	}
}

void draw_help(const char *const (*keys)[2], size_t count)
{
	erase();
	put_field(0, 0, (size_t)COLS, " Keys", A_REVERSE);
	for (int i = 0; i < (int)count && i + 2 < LINES && COLS > HELP_KEY_WIDTH; i++) {
		put_field(i + 1, 1, HELP_KEY_WIDTH - 1, keys[i][0], A_BOLD);
		put_field(i + 1, HELP_KEY_WIDTH, (size_t)COLS - HELP_KEY_WIDTH, keys[i][1],
			  A_NORMAL);
	}
}

void draw_footer(const char *text, bool urgent)
{
	move(LINES - 1, 0);
	clrtoeol();
	attrset(urgent ? A_BOLD : A_NORMAL);
	addnstr(text, (int)columns_fit(text, (size_t)COLS - 1));
	attrset(A_NORMAL);
	refresh();
}
