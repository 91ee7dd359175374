/* The hunks of a page, as lines or as words. */
#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "review/columns.h"
#include "review/diff/page.h"
#include "review/words.h"

enum {
	LONGEST_LINE = 16 << 10
};

static enum text_style style_of(char origin)
{
	if (origin == '+')
		return TEXT_STYLE_ADDED;
	return origin == '-' ? TEXT_STYLE_REMOVED : TEXT_STYLE_PLAIN;
}

static bool ends_line(const struct line *line)
{
	return line->text[line->size - 1] == '\n';
}

/* Gives the number of bytes that were cut off. */
static size_t add_content(struct bytes *out, const struct line *line)
{
	size_t size = line->size - ends_line(line), shown = MIN(size, (size_t)LONGEST_LINE);

	columns_add_content(out, line->text, shown);
	return size - shown;
}

static void add_cut_warning(struct page *page, size_t cut)
{
	struct bytes text = {0};

	if (cut == 0)
		return;
	bytes_add_text(&text, "\\ The line goes on for another ");
	words_size(&text, cut);
	page_add(page, TEXT_STYLE_WARNING, text.data);
}

static void add_lines(struct page *page, const struct hunks *hunks, const struct hunk *hunk)
{
	uint32_t old = (uint32_t)hunk->old_from, new = (uint32_t)hunk->new_from;

	for (size_t i = hunk->first; i < hunk->first + hunk->count; i++) {
		const struct line *line = &hunks->lines.items[i];
		struct bytes text = {0};

		bytes_add(&text, &line->origin, 1);

		size_t cut = add_content(&text, line);
		struct page_line *added = page_add(page, style_of(line->origin), text.data);

		added->old_number = line->origin == '+' ? 0 : ++old;
		added->new_number = line->origin == '-' ? 0 : ++new;
		add_cut_warning(page, cut);
		if (!ends_line(line))
			page_add(page, TEXT_STYLE_PLAIN, text_copy("\\ No newline at end of file"));
	}
}

static void add_porcelain(struct page *page, const struct word_pieces *pieces)
{
	ARRAY_EACH(piece, pieces) {
		if (piece->size > ends_line(piece) || piece->origin == '=') {
			struct bytes text = {0};

			bytes_add_text(&text,
				       word_diff_opening(WORD_FORM_PORCELAIN, piece->origin));

			size_t cut = add_content(&text, piece);

			page_add(page, style_of(piece->origin), text.data);
			add_cut_warning(page, cut);
		}
		if (ends_line(piece) || piece == &pieces->items[pieces->count - 1])
			page_add(page, TEXT_STYLE_PLAIN, text_copy("~"));
	}
}

/* Adds one line, of the pieces from first to end. Its sign is '~' if they differ in origin. */
static struct page_line *add_word_line(struct page *page, const struct line *first,
				       const struct line *end, const struct page_form *form,
				       size_t *cut)
{
	struct page_line *line = page_add(page, TEXT_STYLE_PLAIN, NULL);
	struct bytes text = {0};

	bytes_add(&text, first->origin == '=' ? " " : &first->origin, !form->has_headers);
	for (const struct line *piece = first; piece < end; piece++) {
		enum text_style text_style = style_of(piece->origin);
		size_t from = text.size;

		if (!form->has_headers && piece->origin != first->origin)
			text.data[0] = '~';
		if (piece->size == ends_line(piece))
			continue;
		bytes_add_text(&text, word_diff_opening(form->words, piece->origin));
		*cut += add_content(&text, piece);
		bytes_add_text(&text, word_diff_closing(form->words, piece->origin));
		if (text_style != TEXT_STYLE_PLAIN)
			*ARRAY_PUSH(&line->spans) = (struct text_span){from, text.size, text_style};
	}
	line->text = text.data;
	return line;
}

static void add_word_lines(struct page *page, const struct word_pieces *pieces,
			   const struct hunk *hunk, const struct page_form *form)
{
	const struct line *first = pieces->items;
	uint32_t old = (uint32_t)hunk->old_from + 1, new = (uint32_t)hunk->new_from + 1;
	bool has_old = false, has_new = false;

	ARRAY_EACH(piece, pieces) {
		size_t cut = 0;

		has_old |= piece->origin != '+';
		has_new |= piece->origin != '-';
		if (!ends_line(piece) && piece < &pieces->items[pieces->count - 1])
			continue;

		struct page_line *line = add_word_line(page, first, piece + 1, form, &cut);

		line->old_number = has_old ? old : 0;
		line->new_number = has_new ? new : 0;
		add_cut_warning(page, cut);
		old += piece->origin != '+';
		new += piece->origin != '-';
		has_old = has_new = false;
		first = piece + 1;
	}
}

static void add_words(struct page *page, const struct hunks *hunks, const struct hunk *hunk,
		      const struct page_form *form)
{
	AUTO(word_pieces) struct word_pieces pieces = {0};
	struct error err;

	if (word_diff_of_hunk(&pieces, hunks, hunk, form->has_headers ? CUT_AT_SPACE : CUT_FINELY,
			      &err) < 0)
		page_add_failure(page, &err);
	else if (form->words == WORD_FORM_PORCELAIN)
		add_porcelain(page, &pieces);
	else
		add_word_lines(page, &pieces, hunk, form);
}

void page_add_hunks(struct page *page, const struct hunks *hunks, const struct page_form *form)
{
	ARRAY_EACH(hunk, hunks) {
		size_t start = page->count;

		page_add(page, TEXT_STYLE_HUNK, escape_text(hunk->header));
		if (form->words)
			add_words(page, hunks, hunk, form);
		else
			add_lines(page, hunks, hunk);
		while (start < page->count)
			page->items[start++].hunk = (int)(hunk - hunks->items);
	}
}

/* A line such as "\ No newline at end of file", or a note of the user's. */
static bool is_remark(const struct page_line *line)
{
	return line->note || (line->hunk >= 0 && line->text[0] == '\\');
}

static size_t end_of_lines(const struct page *page, size_t first, enum text_style text_style)
{
	size_t end = first;

	while (end < page->count && (page->items[end].text_style == text_style ||
				     (end > first && is_remark(&page->items[end]))))
		end++;
	return end;
}

struct page_run page_run_at(const struct page *page, size_t first)
{
	size_t added = end_of_lines(page, first, TEXT_STYLE_REMOVED);

	return (struct page_run){added, end_of_lines(page, added, TEXT_STYLE_ADDED)};
}
