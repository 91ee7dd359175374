#include "review/tui/draw.h"

#include <string.h>
#include <sys/param.h>

#include "review/columns.h"
#include "review/describe.h"
#include "review/tui/generated.h"
#include "review/tui/palette.h"
#include "review/words.h"

enum {
	LIST_LEAST = 18,
	LIST_MOST = 48,
	GUTTER = 1,
	LEAST_FOR_COUNTS = 72,
	HELP_KEY_WIDTH = 17
};

static const char *rule = "|";

void draw_begin(bool is_utf8)
{
	rule = is_utf8 ? "\u2502" : "|";
}

void draw_field(int y, int x, size_t width, const char *text, attr_t look)
{
	attrset(look);
	mvhline(y, x, ' ' | look, (int)width);
	addnstr(text, (int)columns_fit(text, width));
	attrset(A_NORMAL);
}

void draw_rule(int y, int x)
{
	draw_field(y, x, 1, rule, A_DIM);
}

static void put_between(int y, size_t width, const char *left, const char *right, attr_t look,
			attr_t right_look)
{
	AUTO(bytes) struct bytes line = {0};
	size_t tail = *right && columns_width(right) + 1 < width ? columns_width(right) + 1 : 0;

	columns_add_elided(&line, left, width - tail);
	draw_field(y, 0, width, bytes_text(&line), look);
	if (tail > 0)
		draw_field(y, (int)(width - tail) + 1, tail - 1, right, right_look);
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
	bool urgent = topic->kind == TOPIC_SECTION && topic->section < SECTION_CHANGES;

	if (topic->depth == 0)
		return palette_ink(urgent ? TEXT_STYLE_WARNING : TEXT_STYLE_HEADER);
	return topic->content || topic->taken + topic->split > 0 ? A_NORMAL : A_DIM;
}

/* The one thing that is most worth knowing about a row. Gives its style. */
static enum text_style add_tag(struct bytes *tag, const struct outline *outline,
			       const struct topic *topic)
{
	bool is_file = topic->kind == TOPIC_FILE,
	     is_closed = outline_is_group(topic) && !topic->open;
	const struct reading *reading =
		is_file ? readings_of(&outline->readings, topic->delta) : &(struct reading){0};

	if (is_closed || (topic->kind == TOPIC_NOTES && !outline->step)) {
		words_number(tag, is_closed ? topic->leaves : outline->notes.count);
		bytes_add_text(tag, topic->changed > 0 ? ", changed" : "");
		return topic->changed > 0 ? TEXT_STYLE_NOTE : TEXT_STYLE_PLAIN;
	}
	if (!is_file)
		return TEXT_STYLE_PLAIN;
	if (topic->notes > 0 && !topic->changed) {
		words_count(tag, topic->notes, "note");
		return TEXT_STYLE_REMARK;
	}
	if (reading->has_changed)
		bytes_add_text(tag, "changed");
	else if (reading->is_read)
		bytes_add_text(tag, "read");
	else if (!topic->is_unfolded && generated_by_name(topic->delta))
		bytes_add_text(tag, "folded");
	return topic->changed ? TEXT_STYLE_NOTE : TEXT_STYLE_FAINT;
}

static void draw_topic(const struct view *view, size_t row, int y, size_t width)
{
	const struct topic *topic = &view->outline->items[view->visible.items[row]];
	AUTO(bytes) struct bytes line = {0}, label = {0}, tag = {0};
	size_t indent = topic->depth < width / 6 ? topic->depth : width / 6;
	attr_t look = look_of_topic(topic),
	       tag_look = palette_ink(add_tag(&tag, view->outline, topic));

	if (row == view->list.cursor) {
		look = view->in_text ? look | A_UNDERLINE : A_REVERSE;
		tag_look = view->in_text ? tag_look | A_UNDERLINE : A_REVERSE;
	}
	bytes_printf(&line, "%s %*s%c ", view->outline->step ? "" : outline_mark(topic),
		     (int)indent, "", sign_of(topic));
	outline_label(&label, view->outline, topic);

	size_t used = line.size + tag.size + 1, room = width > used ? width - used : 0;

	if (topic->kind == TOPIC_REVISION)
		bytes_add(&line, bytes_text(&label), columns_fit(bytes_text(&label), room));
	else
		columns_add_elided(&line, bytes_text(&label), room);
	put_between(y, width, line.data, bytes_text(&tag), look, tag_look);
}

static void add_form(struct bytes *out, const struct view *view)
{
	if (view->only_new)
		bytes_add_text(out, "  only new");
	if (view->form.page.rules.ignores_space)
		bytes_add_text(out, "  -w");
	if (view->form.page.rules.context != USUAL_CONTEXT)
		bytes_printf(out, "  -U%zu", view->form.page.rules.context);
}

static void add_progress(struct bytes *out, const struct view *view)
{
	size_t seen = view->text.top + view->height;

	bytes_printf(out, "  %3zu%% ",
		     seen < view->strips.count ? 100 * seen / view->strips.count : 100);
}

static void draw_step_title(const struct view *view, const struct outline_step *step)
{
	AUTO(bytes) struct bytes left = {0}, right = {0};
	const char *label = step->label.data;

	bytes_printf(&left, " %s %s", view->outline->changes->session->name, step->range.data);
	add_form(&left, view);
	add_progress(&right, view);

	size_t used = left.size + right.size + strlen("  ...");
	size_t fitting = columns_fit(label, MAX((size_t)COLS, used + 1) - used - 1);

	if (fitting > 0)
		bytes_printf(&left, "  %.*s%s", (int)fitting, label, label[fitting] ? "..." : "");
	put_between(0, (size_t)COLS, left.data, right.data, A_REVERSE, A_REVERSE);
}

static void draw_title(const struct view *view)
{
	const struct changes *changes = view->outline->changes;
	AUTO(bytes) struct bytes left = {0}, right = {0}, place = {0};

	bytes_printf(&left, " %s%s", changes->session->name,
		     changes->session->running ? " (running)" : "");
	add_form(&left, view);
	if (COLS >= LEAST_FOR_COUNTS)
		outline_describe_unread(&right, view->outline);
	bytes_add_text(&right, right.size > 0 ? "  taking " : "taking ");
	outline_describe_total(&right, view->outline);
	add_progress(&right, view);
	describe_place(&place, changes, changes->session->layout.workspace);
	if (left.size + right.size + 4 + MIN(place.size, (size_t)LIST_LEAST) <= (size_t)COLS) {
		bytes_add_text(&left, "  ");
		columns_add_elided(&left, place.data, (size_t)COLS - left.size - right.size - 2);
	}
	put_between(0, (size_t)COLS, left.data, right.data, A_REVERSE, A_REVERSE);
}

static size_t list_width(void)
{
	size_t width = (size_t)COLS * 3 / 8;

	if (width > LIST_MOST)
		return LIST_MOST;
	return width < LIST_LEAST ? LIST_LEAST : width;
}

bool draw_view(struct view *view)
{
	size_t width = view->zoomed ? 0 : list_width();
	int x = view->zoomed ? 0 : (int)width + 1;

	erase();
	if (COLS < DRAW_LEAST_COLUMNS || LINES < DRAW_LEAST_LINES) {
		draw_field(0, 0, (size_t)COLS, "The window is too small", A_NORMAL);
		return false;
	}
	view_fit(view, (size_t)LINES - 2, (size_t)(COLS - x - GUTTER));
	if (view->outline->step)
		draw_step_title(view, view->outline->step);
	else
		draw_title(view);
	for (size_t i = 0; i < view->height; i++) {
		int y = (int)i + 1;

		if (!view->zoomed && view->list.top + i < view->visible.count)
			draw_topic(view, view->list.top + i, y, width);
		if (!view->zoomed)
			draw_rule(y, x - 1);
		if (view->in_text && view->text.top + i == view->text.cursor)
			draw_field(y, x, GUTTER, ">", A_REVERSE);
		if (view->text.top + i < view->strips.count)
			draw_strip(view, view->text.top + i, y, x + GUTTER);
	}
	return true;
}

size_t draw_help(const char *const (*keys)[2], size_t first, size_t count)
{
	size_t next = first;

	erase();
	draw_field(0, 0, (size_t)COLS, " Keys", A_REVERSE);
	if (COLS <= HELP_KEY_WIDTH || LINES < 3)
		return count;
	for (int y = 1; next < count && y + 1 < LINES; y++, next++) {
		draw_field(y, 1, HELP_KEY_WIDTH - 1, keys[next][0], A_BOLD);
		draw_field(y, HELP_KEY_WIDTH, (size_t)COLS - HELP_KEY_WIDTH, keys[next][1],
			   A_NORMAL);
	}
	return next;
}

/* Wraps text over the last lines, and shows its end if that is not enough. */
static void put_at_bottom(const char *text, size_t cursor, attr_t look)
{
	size_t width = (size_t)MAX(COLS - 1, 2);
	int rows = 0, y, cursor_y = LINES - 1, cursor_x = 0;

	for (const char *at = text; *at || rows == 0; rows++)
		at += columns_fit(at, width);
	y = LINES - rows;
	for (size_t at = 0; y < LINES; y++) {
		size_t length = columns_fit(text + at, width);
		AUTO(mem)
		char *before = cursor >= at && cursor <= at + length
				       ? text_copy_n(text + at, cursor - at)
				       : NULL;

		if (y >= 0) {
			move(y, 0);
			clrtoeol();
			draw_field(y, 0, width, text + at, look);
		}
		if (before) {
			cursor_y = MAX(y, 0);
			cursor_x = (int)columns_width(before);
		}
		at += length;
	}
	move(cursor_y, cursor_x);
	refresh();
}

void draw_footer(const char *text)
{
	put_at_bottom(text, 0, A_BOLD);
}

void draw_input(const char *before, const char *after)
{
	AUTO(mem) char *text = text_format("%s%s", before, after);

	put_at_bottom(text, strlen(before), A_NORMAL);
}

static size_t width_of_hints(const struct key_hint *hints, size_t count, int rank)
{
	size_t width = 0;

	for (size_t i = 0; i < count; i++)
		if (hints[i].key && hints[i].rank <= rank)
			width += strlen(hints[i].key) + 1 + strlen(hints[i].action) + 2;
	return width;
}

void draw_hints(const struct key_hint *hints, size_t count)
{
	int rank = (int)count;

	while (rank > 0 && width_of_hints(hints, count, rank) > (size_t)COLS + 1)
		rank--;
	move(LINES - 1, 0);
	clrtoeol();
	for (size_t i = 0, x = 0; i < count; i++) {
		if (!hints[i].key || hints[i].rank > rank)
			continue;
		draw_field(LINES - 1, (int)x, strlen(hints[i].key), hints[i].key, A_BOLD);
		x += strlen(hints[i].key) + 1;
		draw_field(LINES - 1, (int)x, strlen(hints[i].action), hints[i].action, A_NORMAL);
		x += strlen(hints[i].action) + 2;
	}
	refresh();
}
