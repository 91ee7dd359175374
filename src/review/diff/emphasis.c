#include "review/diff/emphasis.h"

#include <string.h>

enum {
	LEAST_LIKENESS = 45, /* percent; below that, nearly all of both lines would stand out */
	LOOKAHEAD = 12,	     /* added lines that are tried for each removed one */
	BUDGET = 1 << 20     /* bytes of removed lines on one page; the rest has no emphasis */
};

/* Without the sign. */
static struct line content_of(const struct page_line *line)
{
	return (struct line){.text = line->text + 1, .size = (uint32_t)strlen(line->text + 1)};
}

/* A single space between two changed words does not break them up. */
static void add_span(struct page_line *line, struct line piece, enum text_style text_style)
{
	size_t from = (size_t)(piece.text - line->text);
	struct text_span *last =
		line->spans.count > 0 ? &line->spans.items[line->spans.count - 1] : NULL;

	if (last && last->to + 1 == from && line->text[last->to] == ' ')
		last->to = from + piece.size;
	else
		*ARRAY_PUSH(&line->spans) = (struct text_span){from, from + piece.size, text_style};
}

static void mark_words(struct page_line *removed, struct page_line *added)
{
	AUTO(word_pieces) struct word_pieces pieces = {0};
	struct error unused; /* the lines are shown whole either way */

	if (word_diff_find(&pieces, content_of(removed), content_of(added), CUT_FINELY, &unused) <
	    0)
		return;
	ARRAY_EACH(piece, &pieces) {
		if (piece->origin == '-')
			add_span(removed, *piece, TEXT_STYLE_REMOVED_WORDS);
		else if (piece->origin == '+')
			add_span(added, *piece, TEXT_STYLE_ADDED_WORDS);
	}
}

/* The most alike among the first added lines from first on, or NULL. */
static struct page_line *find_partner(const struct page_line *removed, struct page_line *first,
				      const struct page_line *end)
{
	struct page_line *best = NULL;
	unsigned most = LEAST_LIKENESS - 1;

	for (struct page_line *added = first; added < end && added < first + LOOKAHEAD; added++) {
		unsigned likeness =
			added->text_style == TEXT_STYLE_ADDED
				? word_diff_likeness(content_of(removed), content_of(added))
				: 0;

		/* A later line must be clearly better, since all before it go without a partner. */
		if (likeness > most) {
			best = added;
			most = likeness + (100 - likeness) / 2;
		}
	}
	return best;
}

static size_t size_of_first(const struct page_line *first, const struct page_line *end)
{
	size_t size = 0;

	for (const struct page_line *line = first; line < end && line < first + LOOKAHEAD; line++)
		size += strlen(line->text);
	return size;
}

void emphasis_add(struct page *page)
{
	size_t spent = 0;

	for (size_t at = 0; at < page->count;) {
		struct page_run run = page_run_at(page, at);
		struct page_line *next = page->items + run.added, *end = page->items + run.end;

		for (size_t i = at; i < run.added && next < end && spent < BUDGET; i++) {
			struct page_line *removed = &page->items[i];
			struct page_line *added = removed->text_style == TEXT_STYLE_REMOVED
							  ? find_partner(removed, next, end)
							  : NULL;

			spent += strlen(removed->text) + size_of_first(next, end) / LOOKAHEAD;
			if (!added)
				continue;
			removed->has_partner = added->has_partner = true;
			mark_words(removed, added);
			next = added + 1;
		}
		at = run.end > at ? run.end : at + 1;
	}
}
