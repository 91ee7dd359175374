#include "review/diff/page.h"

#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "review/columns.h"
#include "review/describe.h"
#include "review/diff/patch.h"
#include "review/words.h"

enum {
	LONGEST_LINE = 16 << 10
};

void page_add(struct page *page, enum text_style text_style, char *text)
{
	struct page_line *line = ARRAY_PUSH(page);

	line->text = text;
	line->text_style = text_style;
	line->hunk = -1;
}

static void add_name(struct bytes *out, const struct changes *changes, const char *prefix,
		     const struct change *change)
{
	bytes_add_text(out, prefix);
	describe_path(out, changes, change->path);
}

static void add_header_lines(struct page *page, struct bytes *text)
{
	size_t at = 0;

	for (const char *line; (line = bytes_next(text, &at, '\n'));)
		page_add(page, TEXT_STYLE_HEADER, text_copy(line));
	bytes_truncate(text, 0);
}

static void add_content_line(struct page *page, const struct line *line)
{
	bool complete = line->text[line->size - 1] == '\n';
	size_t size = line->size - complete, shown = size < LONGEST_LINE ? size : LONGEST_LINE;
	struct bytes text = {0};
	enum text_style text_style = line->origin == '+' ? TEXT_STYLE_ADDED : TEXT_STYLE_REMOVED;

	bytes_add(&text, &line->origin, 1);
	columns_add_content(&text, line->text, shown);
	page_add(page, line->origin == ' ' ? TEXT_STYLE_PLAIN : text_style, text.data);
	if (shown < size) {
		text = (struct bytes){0};
		bytes_add_text(&text, "\\ The line goes on for another ");
		words_size(&text, size - shown);
		page_add(page, TEXT_STYLE_WARNING, text.data);
	}
	if (!complete)
		page_add(page, TEXT_STYLE_PLAIN, text_copy("\\ No newline at end of file"));
}

static void add_hunks(struct page *page, const struct hunks *hunks)
{
	ARRAY_EACH(hunk, hunks) {
		size_t start = page->count;

		page_add(page, TEXT_STYLE_HUNK, escape_text(hunk->header));
		for (size_t i = 0; i < hunk->count; i++)
			add_content_line(page, &hunks->lines.items[hunk->first + i]);
		while (start < page->count)
			page->items[start++].hunk = (int)(hunk - hunks->items);
	}
}

static void add_warnings(struct page *page, const struct change *change)
{
	if (change->sensitive) {
		AUTO(mem) char *reason = escape_text(change->sensitive);

		page_add(page, TEXT_STYLE_WARNING, text_format("needs its own yes: %s", reason));
	}
	if (change->conflict)
		page_add(page, TEXT_STYLE_WARNING,
			 text_format("conflict: it %s", conflict_describe(change->conflict)));
}

static void add_facts(struct page *page, const struct delta *delta,
		      const struct comparison *comparison, bool headers)
{
	struct bytes facts = {0};

	if (delta_is_dir(delta) && !delta->moved_files)
		bytes_add_text(&facts, !delta->old  ? "new directory"
				       : delta->new ? "directory"
						    : "deleted directory");
	describe_facts(&facts, delta, comparison);
	if (!facts.data && !headers && delta->similarity == 100)
		bytes_add_text(&facts, "the content is the same");
	if (facts.data)
		page_add(page, TEXT_STYLE_NOTE, facts.data);
}

/*
 * For a file that became a symlink, or the reverse, the heading describes the link, and the lines
 * are those of the file.
 */
static int compare_file_side(struct comparison *comparison, const struct changes *changes,
			     struct delta *part, struct error *err)
{
	if (part->change->kind != CHANGE_TYPE)
		return 0;
	if (!S_ISREG(part->change->host.mode))
		part->old = NULL;
	if (!S_ISREG(part->change->upper.mode))
		part->new = NULL;
	comparison_cleanup(comparison);
	return comparison_make_readable(comparison, changes, part, READING_LIMIT, err);
}

static int add_body(struct page *page, const struct changes *changes, const struct delta *delta,
		    bool headers, struct error *err)
{
	AUTO(comparison) struct comparison comparison = {0};
	AUTO(bytes) struct bytes labels = {0};
	struct delta part = *delta;

	if (comparison_make_readable(&comparison, changes, delta, READING_LIMIT, err) < 0)
		return -1;
	add_facts(page, delta, &comparison, headers);
	page->unread = comparison.form == FORM_HUGE;
	if (page->unread)
		page_add(page, TEXT_STYLE_WARNING, text_copy("its content is too large to show"));
	if (compare_file_side(&comparison, changes, &part, err) < 0)
		return -1;
	if (headers && comparison.hunks.count > 0)
		patch_add_labels(&labels, changes, &part, add_name);
	add_header_lines(page, &labels);
	add_hunks(page, &comparison.hunks);
	bool is_edit = part.old && part.old == part.new &&S_ISREG(part.old->host.mode);

	if (is_edit && !comparison.encoding && !delta->change->blobs)
		page->hunk_count = comparison.hunks.count;
	return 0;
}

void page_build(struct page *page, const struct changes *changes, const struct delta *delta,
		bool headers)
{
	AUTO(bytes) struct bytes header = {0};
	struct error err;

	if (headers)
		patch_add_header(&header, changes, delta, add_name);
	else
		describe_name(&header, changes, delta);
	add_header_lines(page, &header);
	add_warnings(page, delta->change);
	if (add_body(page, changes, delta, headers, &err) < 0) {
		failure_note_fault(&err);
		page_add(page, TEXT_STYLE_WARNING, escape_text(err.message));
		page->unread = true;
	}
}

void page_print(const struct page *page, FILE *out, const char *prefix, bool color)
{
	ARRAY_EACH(line, page) {
		fputs(prefix, out);
		text_style_print(out, color, line->text_style, line->text);
		fputc('\n', out);
	}
}

void page_cleanup(struct page *page)
{
	ARRAY_EACH(line, page)
		free(line->text);
	free(page->items);
	*page = (struct page){0};
}
