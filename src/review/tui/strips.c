#include "review/tui/strips.h"

#include <string.h>
#include <sys/param.h>

#include "review/columns.h"

enum {
	LEAST_DIGITS = 3, /* a hunk's mark stands in their place */
	LEAST_FOR_BOTH_NUMBERS = 72
};

size_t strips_margin(const struct strips *strips, const struct page_line *line, bool is_halved)
{
	if (line->hunk < 0)
		return 0;
	return (strips->digits + 1) * (strips->has_both_numbers && !is_halved ? 2 : 1);
}

size_t strips_half(const struct strips *strips)
{
	return (strips->width - 1) / 2;
}

size_t strip_line(const struct strip *strip)
{
	return strip->main.line != NO_PAGE_LINE ? strip->main.line : strip->left.line;
}

/* Moves part on to the next row's worth of its line. Gives whether there is more after that. */
static bool advance(struct strip_part *part, const struct strips *strips, const struct page *page,
		    bool is_halved)
{
	if (part->line == NO_PAGE_LINE)
		return false;
	part->offset += part->length;

	const struct page_line *line = &page->items[part->line];
	const char *text = line->text + part->offset;
	size_t width = (is_halved ? strips_half(strips) : strips->width) -
		       strips_margin(strips, line, is_halved);
	part->length = columns_fit(text, width - (part->offset > 0));
	/* The end of a hunk's header only repeats a line that has not changed. */
	if (line->hunk >= 0 && line->text_style == TEXT_STYLE_HUNK)
		return false;

	const char *space = text[part->length] ? memrchr(text, ' ', part->length) : NULL;

	if (space && (size_t)(space - text) > part->length / 2)
		part->length = (size_t)(space + 1 - text);
	return text[part->length] != '\0';
}

static void add_rows(struct strips *strips, const struct page *page, size_t left, size_t main,
		     bool is_halved)
{
	struct strip strip = {{.line = left}, {.line = main}, is_halved};

	for (bool has_more = true; has_more;) {
		has_more = advance(&strip.left, strips, page, is_halved);
		has_more |= advance(&strip.main, strips, page, is_halved);
		*ARRAY_PUSH(strips) = strip;
	}
}

static bool is_numbered(const struct page_line *line)
{
	return line->old_number || line->new_number;
}

/* Partners stand in one row. The lines between them share rows too, as far as they go. */
static void add_run(struct strips *strips, const struct page *page, size_t old, struct page_run run)
{
	for (size_t new = run.added; old < run.added || new < run.end;) {
		const struct page_line *left = old < run.added ? &page->items[old] : NULL;
		const struct page_line *right = new < run.end ? &page->items[new] : NULL;

		if (left && left->note) {
			add_rows(strips, page, NO_PAGE_LINE, old++, false);
		} else if (right && right->note) {
			add_rows(strips, page, NO_PAGE_LINE, new ++, false);
		} else {
			bool left_waits =
				!left || (right && left->has_partner && !right->has_partner);
			bool right_waits =
				!right || (left && right->has_partner && !left->has_partner);

			add_rows(strips, page, left_waits ? NO_PAGE_LINE : old,
				 right_waits ? NO_PAGE_LINE : new, true);
			old += !left_waits;
			new += !right_waits;
		}
	}
}

void strips_cut(struct strips *strips, const struct page *page, size_t width, bool side_by_side)
{
	uint32_t last_old = 0, last_new = 0;

	ARRAY_EACH(line, page) {
		last_old = MAX(last_old, line->old_number);
		last_new = MAX(last_new, line->new_number);
	}

	bool has_two_sides = last_old > 0 && last_new > 0;

	side_by_side &= has_two_sides;
	strips->count = 0;
	strips->width = width;
	strips->digits =
		(size_t)MAX(snprintf(NULL, 0, "%u", MAX(last_old, last_new)), LEAST_DIGITS);
	strips->has_both_numbers =
		has_two_sides && !side_by_side && width >= LEAST_FOR_BOTH_NUMBERS;
	for (size_t at = 0; at < page->count;) {
		struct page_run run =
			side_by_side ? page_run_at(page, at) : (struct page_run){at, at};
		bool is_on_both = side_by_side && is_numbered(&page->items[at]);

		if (run.end > at)
			add_run(strips, page, at, run);
		else
			add_rows(strips, page, is_on_both ? at : NO_PAGE_LINE, at, is_on_both);
		at = MAX(run.end, at + 1);
	}
}
