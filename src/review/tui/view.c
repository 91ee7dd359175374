#include "review/tui/view.h"

#include <sys/param.h>

#include "review/diff/emphasis.h"

enum {
	CONTEXT_ROWS = 2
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
	return strip_line(&view->strips.items[view->text.cursor]);
}

const struct page_line *view_line(const struct view *view)
{
	return &view->sheet.page.items[cursor_line(view)];
}

int view_hunk(const struct view *view)
{
	return view->sheet.hunk_count > 0 ? view_line(view)->hunk : -1;
}

bool view_shows_end(const struct view *view)
{
	return view->text.top + view->height >= view->strips.count;
}

static void wrap(struct view *view, size_t width)
{
	bool is_halved =
		view->side_by_side && !view->form.page.words && width >= LEAST_FOR_SIDE_BY_SIDE;

	strips_cut(&view->strips, &view->sheet.page, width, is_halved);
}

size_t view_row_of(const struct view *view, size_t line)
{
	ARRAY_EACH(strip, &view->strips)
		if (strip->left.line == line || strip->main.line == line)
			return (size_t)(strip - view->strips.items);
	return 0;
}

void view_jump(struct view *view, size_t row)
{
	size_t last_top = view->strips.count > view->height ? view->strips.count - view->height : 0;

	view->text.cursor = row;
	view->text.top = MIN(row > CONTEXT_ROWS ? row - CONTEXT_ROWS : 0, last_top);
}

static void load_page(struct view *view)
{
	sheet_cleanup(&view->sheet);
	sheet_build(&view->sheet, view->outline, view_topic(view), &view->form);
	if (view->sheet.page.count == 0)
		page_add(&view->sheet.page, TEXT_STYLE_PLAIN, text_copy(""));
	emphasis_add(&view->sheet.page);
	view->text = (struct pane){0};
	wrap(view, view->strips.width);
}

void view_go_to_topic(struct view *view, size_t index)
{
	view->visible.count = 0;
	for (size_t i = 0; i < view->outline->count;) {
		struct topic *topic = &view->outline->items[i];

		if (topic->is_hidden) {
			i = topic->end;
			continue;
		}
		if (view->visible.count == 0 ||
		    view->visible.items[view->visible.count - 1] < index)
			view->list.cursor = view->visible.count;
		topic->open |= i < index && index < topic->end;
		*ARRAY_PUSH(&view->visible) = i;
		i = topic->open ? i + 1 : topic->end;
	}
	load_page(view);
}

/* The first row whose line has that number or a later one, in the session's file or the old one. */
static size_t find_number(const struct view *view, uint32_t number, enum side side)
{
	ARRAY_EACH(line, &view->sheet.page)
		if ((side == SIDE_HOST ? line->old_number : line->new_number) >= number)
			return view_row_of(view, (size_t)(line - view->sheet.page.items));
	return view->strips.count - 1;
}

void view_reload(struct view *view)
{
	size_t index = topic_index(view), line = cursor_line(view);
	size_t rows_above =
		view->text.cursor > view->text.top ? view->text.cursor - view->text.top : 0;

	while (line > 0 && view->sheet.page.items[line].note &&
	       view_topic(view)->kind == TOPIC_FILE)
		line--;

	struct page_line before = view->sheet.page.items[line];
	uint32_t number = sheet_number_near(&view->sheet, line);

	view_go_to_topic(view, index);
	if (topic_index(view) != index)
		return;
	if (before.old_number && !before.new_number)
		view->text.cursor = find_number(view, before.old_number, SIDE_HOST);
	else if (before.hunk >= 0)
		view->text.cursor = find_number(view, number, SIDE_SESSION);
	else
		view->text.cursor = view_row_of(view, line);
	view->text.top = view->text.cursor - MIN(view->text.cursor, rows_above);
}

static size_t find_start(const struct outline *outline, const char *path)
{
	size_t first = 0;

	ARRAY_EACH(topic, outline)
		if (path && topic->kind == TOPIC_FILE &&
		    text_equal(topic->delta->change->path, path))
			return (size_t)(topic - outline->items);
	while (first + 1 < outline->count &&
	       (outline->items[first].open || outline->items[first].is_hidden))
		first++;
	return first;
}

void view_begin(struct view *view, struct outline *outline, const struct view_place *place)
{
	view->outline = outline;
	view->only_new = outline_show_only_new(outline, view->only_new && !outline->step);
	view_go_to_topic(view, find_start(outline, place->path));

	const struct topic *topic = view_topic(view);

	view->in_text = place->number > 0 && topic->kind == TOPIC_FILE &&
			text_equal(topic->delta->change->path, place->path);
	if (view->in_text)
		view_jump(view, find_number(view, place->number, SIDE_SESSION));
}

struct view_place view_place(const struct view *view)
{
	const struct topic *topic = view_topic(view);

	if (topic->kind != TOPIC_FILE)
		return (struct view_place){0};
	return (struct view_place){
		text_copy(topic->delta->change->path),
		view->in_text ? sheet_number_near(&view->sheet, cursor_line(view)) : 0};
}

void view_cleanup(struct view *view)
{
	sheet_cleanup(&view->sheet);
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
	if (text_width != view->strips.width) {
		wrap(view, text_width);
		view->text.cursor = view_row_of(view, line);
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

/* The first row from start on, in that direction, that opens a hunk; or -1. */
static long find_hunk(const struct view *view, long start, int direction)
{
	for (long row = start; row >= 0 && row < (long)view->strips.count; row += direction) {
		const struct strip *strip = &view->strips.items[row];

		if (view->sheet.page.items[strip_line(strip)].text_style == TEXT_STYLE_HUNK &&
		    strip->main.offset == 0)
			return row;
	}
	return -1;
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
	long row = find_hunk(view, (long)view->text.cursor + direction, direction);

	if (row < 0 && step_file(view, direction))
		row = find_hunk(view, direction > 0 ? 0 : (long)view->strips.count - 1, direction);
	if (row >= 0)
		view_jump(view, (size_t)row);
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
	view_go_to_topic(view, index);
}
