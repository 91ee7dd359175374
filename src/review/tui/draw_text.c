/* Paints the page: each line with its numbers, and the words that changed. */
#include <string.h>
#include <sys/param.h>

#include "review/columns.h"
#include "review/tui/draw.h"
#include "review/tui/palette.h"

/* The place of one part of a strip on the screen. */
struct text_box {
	int y, x;
	size_t width;
};

static const char *mark_of(const struct view *view, const struct page_line *line)
{
	if (view->sheet.hunk_count == 0 || line->hunk < 0 || view->outline->step)
		return "";
	return sheet_hunk_mark(&view->sheet, view->outline, view_topic(view), (size_t)line->hunk);
}

/* Gives the bytes of text from..to another look. */
static void restyle(struct text_box box, const char *text, size_t from, size_t to, attr_t look)
{
	AUTO(mem) char *before = text_copy_n(text, from);
	AUTO(mem) char *within = text_copy_n(text + from, to - from);

	mvchgat(box.y, box.x + (int)columns_width(before), (int)columns_width(within),
		look & ~A_COLOR, (short)PAIR_NUMBER(look), NULL);
}

static attr_t look_of_span(const struct page_line *line, const struct text_span *span)
{
	if (line->hunk < 0)
		return palette_ink(span->text_style);
	return palette_look(span->text_style);
}

static void draw_content(const struct view *view, const struct strip_part *part,
			 struct text_box box)
{
	const struct page_line *line = &view->sheet.page.items[part->line];
	AUTO(bytes) struct bytes text = {0};
	size_t indent = part->offset > 0, end = part->offset + part->length;
	bool is_left = !line->note && text_equal(mark_of(view, line), "[ ]");

	bytes_add(&text, " ", indent);
	bytes_add(&text, line->text + part->offset, part->length);
	draw_field(box.y, box.x, box.width, bytes_text(&text),
		   is_left ? A_DIM : palette_look(line->text_style));
	ARRAY_EACH(span, &line->spans)
		if (!is_left && span->from < end && span->to > part->offset)
			restyle(box, text.data,
				indent + MAX(span->from, part->offset) - part->offset,
				indent + MIN(span->to, end) - part->offset,
				look_of_span(line, span));
	for (const char *at = bytes_text(&text); (at = view_match(view, at));
	     at += strlen(view->pattern))
		restyle(box, text.data, (size_t)(at - text.data),
			(size_t)(at - text.data) + strlen(view->pattern), A_REVERSE | A_BOLD);
}

static void add_number(struct bytes *out, const struct strips *strips, uint32_t number)
{
	/* With a precision of 0, a zero is left out. */
	bytes_printf(out, "%*.0u ", (int)strips->digits, number);
}

static void draw_margin(const struct view *view, const struct strip *strip,
			const struct strip_part *part, struct text_box box)
{
	const struct page_line *line = &view->sheet.page.items[part->line];
	bool is_changed =
		line->text_style == TEXT_STYLE_ADDED || line->text_style == TEXT_STYLE_REMOVED;
	bool is_old = part == &strip->left || !line->new_number;
	AUTO(bytes) struct bytes numbers = {0};

	if (line->text_style == TEXT_STYLE_HUNK) {
		draw_field(box.y, box.x, box.width, mark_of(view, line),
			   palette_look(TEXT_STYLE_HUNK));
		return;
	}
	if (part->offset > 0)
		return;
	if (view->strips.has_both_numbers) {
		add_number(&numbers, &view->strips, line->old_number);
		is_old = false;
	}
	add_number(&numbers, &view->strips, is_old ? line->old_number : line->new_number);
	draw_field(box.y, box.x, box.width, numbers.data,
		   is_changed ? palette_ink(line->text_style) : A_DIM);
}

static void draw_part(const struct view *view, const struct strip *strip,
		      const struct strip_part *part, struct text_box box)
{
	if (part->line == NO_PAGE_LINE)
		return;

	size_t margin =
		strips_margin(&view->strips, &view->sheet.page.items[part->line], strip->is_halved);

	if (margin > 0)
		draw_margin(view, strip, part, (struct text_box){box.y, box.x, margin});
	draw_content(view, part, (struct text_box){box.y, box.x + (int)margin, box.width - margin});
}

void draw_strip(const struct view *view, size_t row, int y, int x)
{
	const struct strip *strip = &view->strips.items[row];
	size_t half = strips_half(&view->strips);

	if (!strip->is_halved) {
		draw_part(view, strip, &strip->main, (struct text_box){y, x, view->strips.width});
		return;
	}
	draw_part(view, strip, &strip->left, (struct text_box){y, x, half});
	draw_rule(y, x + (int)half);
	draw_part(view, strip, &strip->main,
		  (struct text_box){y, x + (int)half + 1, view->strips.width - half - 1});
}
