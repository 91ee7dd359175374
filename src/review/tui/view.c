#include "review/tui/view.h"

#include <ctype.h>
#include <string.h>

#include "review/columns.h"

enum {
	CONTEXT_ROWS = 2,
	TOPICS_BETWEEN_CALLS = 500
};

struct topic *view_topic(const struct view *view)
{
	return &view->outline->items[view->visible.items[view->list.cursor]];
}

static size_t topic_index(const struct view *view)
{
	return view->visible.items[view->list.cursor];
}

static size_t cursor_line(const struct view *view)
{
	return view->text.cursor < view->strips.count ? view->strips.items[view->text.cursor].line
						      : 0;
}

int view_hunk(const struct view *view)
{
	return view->page.hunk_count > 0 ? view->page.items[cursor_line(view)].hunk : -1;
}

static void wrap(struct view *view)
{
	view->strips.count = 0;
	for (size_t line = 0; line < view->page.count; line++) {
		const char *text = view->page.items[line].text;
		size_t offset = 0;

		/* What is carried over is indented by one, clear of the column of + and -. */
		do {
			size_t length = columns_fit(text + offset, view->text_width - (offset > 0));

			*ARRAY_PUSH(&view->strips) = (struct strip){line, offset, length};
			offset += length;
		} while (text[offset]);
	}
}

static void go_to_line(struct view *view, size_t line)
{
	view->text.cursor = 0;
	while (view->text.cursor + 1 < view->strips.count && cursor_line(view) < line)
		view->text.cursor++;
}

/* Puts a line near the top, with a little of what comes before it. */
static void jump_to_line(struct view *view, size_t line)
{
	size_t last_top = view->strips.count > view->height ? view->strips.count - view->height : 0;

	go_to_line(view, line);
	view->text.top = view->text.cursor > CONTEXT_ROWS ? view->text.cursor - CONTEXT_ROWS : 0;
	if (view->text.top > last_top)
		view->text.top = last_top;
}

static void load_page(struct view *view)
{
	page_cleanup(&view->page);
	outline_page(&view->page, view->outline, view_topic(view));
	view->text = (struct pane){0};
	wrap(view);
}

/* Opens the groups above a topic, and puts the cursor on it. */
static void go_to_topic(struct view *view, size_t index)
{
	view->visible.count = 0;
	for (size_t i = 0; i < view->outline->count;) {
		struct topic *topic = &view->outline->items[i];

		if (i == index)
			view->list.cursor = view->visible.count;
		topic->open |= i < index && index < topic->end;
		*ARRAY_PUSH(&view->visible) = i;
		i = topic->open ? i + 1 : topic->end;
	}
	load_page(view);
}

void view_begin(struct view *view, struct outline *outline)
{
	size_t first = 0;

	*view = (struct view){.outline = outline, .height = 1, .text_width = 80};
	while (first + 1 < outline->count && outline->items[first].open)
		first++;
	go_to_topic(view, first);
}

void view_cleanup(struct view *view)
{
	page_cleanup(&view->page);
	free(view->visible.items);
	free(view->strips.items);
	free(view->pattern);
}

static void keep_in_sight(struct pane *pane, size_t count, size_t height)
{
	if (pane->top + height > count)
		pane->top = count > height ? count - height : 0;
	if (pane->cursor < pane->top)
		pane->top = pane->cursor;
	if (pane->cursor >= pane->top + height)
		pane->top = pane->cursor + 1 - height;
}

void view_fit(struct view *view, size_t height, size_t text_width)
{
	size_t line = cursor_line(view);

	view->height = height;
	if (text_width != view->text_width) {
		view->text_width = text_width;
		wrap(view);
		go_to_line(view, line);
	}
	keep_in_sight(&view->list, view->visible.count, height);
	keep_in_sight(&view->text, view->strips.count, height);
}

static size_t moved(size_t from, long distance, size_t count)
{
	long to = (long)from + distance;

	if (to < 0)
		return 0;
	return (size_t)to < count ? (size_t)to : count - 1;
}

void view_move(struct view *view, long distance)
{
	size_t before = view->list.cursor;

	if (view->in_text)
		view->text.cursor = moved(view->text.cursor, distance, view->strips.count);
	else
		view->list.cursor = moved(before, distance, view->visible.count);
	if (view->list.cursor != before)
		load_page(view);
}

void view_scroll(struct view *view, long distance)
{
	view->text.top = moved(view->text.top, distance, view->strips.count);
	view->text.cursor = moved(view->text.cursor, distance, view->strips.count);
}

/* The first line from start on, in that direction, that passes the test; or -1. */
static long find_line(const struct view *view, const struct page *page, long start, int direction,
		      bool (*test)(const struct view *view, const struct page_line *line))
{
	for (long i = start; i >= 0 && i < (long)page->count; i += direction)
		if (test(view, &page->items[i]))
			return i;
	return -1;
}

static bool opens_hunk(const struct view *view, const struct page_line *line)
{
	(void)view;
	return line->text_style == TEXT_STYLE_HUNK;
}

static bool step_file(struct view *view, int direction)
{
	for (long i = (long)view->list.cursor + direction; i >= 0 && i < (long)view->visible.count;
	     i += direction) {
		if (view->outline->items[view->visible.items[i]].open)
			continue;
		view->list.cursor = (size_t)i;
		load_page(view);
		return true;
	}
	return false;
}

void view_step_hunk(struct view *view, int direction)
{
	long line = find_line(view, &view->page, (long)cursor_line(view) + direction, direction,
			      opens_hunk);

	if (line < 0 && step_file(view, direction))
		line = find_line(view, &view->page, direction > 0 ? 0 : (long)view->page.count - 1,
				 direction, opens_hunk);
	if (line >= 0)
		jump_to_line(view, (size_t)line);
	view->in_text = true;
}

void view_fold(struct view *view, bool open)
{
	struct topic *topic = view_topic(view);
	size_t index = topic_index(view);

	if (outline_can_open(topic) && topic->open != open)
		topic->open = open;
	else if (!open && topic->depth > 0)
		while (view->outline->items[index].depth >= topic->depth)
			index--;
	go_to_topic(view, index);
}

const char *view_match(const struct view *view, const char *text)
{
	if (!view->pattern)
		return NULL;
	for (const char *at = view->pattern; *at; at++)
		if (isupper((unsigned char)*at))
			return strstr(text, view->pattern);
	return strcasestr(text, view->pattern);
}

static bool holds_pattern(const struct view *view, const struct page_line *line)
{
	return view_match(view, line->text);
}

static bool search_topic(struct view *view, size_t index, int direction)
{
	AUTO(page) struct page page = {0};
	const struct topic *topic = &view->outline->items[index];

	/* A group's page only repeats the names of its files. */
	if (outline_is_group(topic))
		return false;
	outline_page(&page, view->outline, topic);

	long line = find_line(view, &page, direction > 0 ? 0 : (long)page.count - 1, direction,
			      holds_pattern);

	if (line < 0)
		return false;
	go_to_topic(view, index);
	jump_to_line(view, (size_t)line);
	view->in_text = line > 0; /* the first line is the name */
	return true;
}

bool view_search(struct view *view, int direction, bool (*go_on)(size_t done, size_t total))
{
	size_t count = view->outline->count, index = topic_index(view);
	long line = find_line(view, &view->page, (long)cursor_line(view) + direction, direction,
			      holds_pattern);

	if (line >= 0 && !outline_is_group(view_topic(view))) {
		jump_to_line(view, (size_t)line);
		view->in_text = line > 0;
		return true;
	}
	for (size_t done = 1; done <= count; done++) {
		index = (index + (direction > 0 ? 1 : count - 1)) % count;
		if (search_topic(view, index, direction))
			return true;
		if (done % TOPICS_BETWEEN_CALLS == 0 && !go_on(done, count))
			break;
	}
	return false;
}
