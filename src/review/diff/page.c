#include "review/diff/page.h"

#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "review/describe.h"
#include "review/diff/patch.h"
#include "review/words.h"

struct page_line *page_add(struct page *page, enum text_style text_style, char *text)
{
	struct page_line *line = ARRAY_PUSH(page);

	line->text = text;
	line->text_style = text_style;
	line->hunk = -1;
	return line;
}

void page_add_failure(struct page *page, const struct error *err)
{
	failure_note_fault(err);
	page_add(page, TEXT_STYLE_WARNING, escape_text(err->message));
	page->unread = true;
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

static int compare(struct page *page, const struct changes *changes, const struct delta *delta,
		   const struct page_form *form, struct error *err)
{
	struct comparison *comparison = &page->comparison;
	AUTO(bytes) struct bytes labels = {0};
	struct delta part = *delta;

	comparison->rules = &form->rules;
	if (comparison_make_readable(comparison, changes, delta, READING_LIMIT, err) < 0)
		return -1;
	add_facts(page, delta, comparison, form->has_headers);
	page->unread = comparison->form == FORM_HUGE;
	if (page->unread)
		page_add(page, TEXT_STYLE_WARNING, text_copy("its content is too large to show"));
	if (compare_file_side(comparison, changes, &part, err) < 0)
		return -1;
	page->passed_over = comparison_count_passed_over(comparison);
	if (form->has_headers && comparison->hunks.count > 0)
		patch_add_labels(&labels, changes, &part, add_name);
	add_header_lines(page, &labels);
	return 0;
}

void page_add_heading(struct page *page, const struct changes *changes, const struct delta *delta,
		      const struct page_form *form)
{
	AUTO(bytes) struct bytes header = {0};
	struct error err;

	if (form->has_headers)
		patch_add_header(&header, changes, delta, add_name);
	else
		describe_name(&header, changes, delta);
	add_header_lines(page, &header);
	add_warnings(page, delta->change);
	if (compare(page, changes, delta, form, &err) < 0)
		page_add_failure(page, &err);
	page->comparison.rules = NULL;
}

void page_add_passed_over(struct page *page)
{
	struct bytes text = {0};

	if (page->passed_over == 0)
		return;
	bytes_add_text(&text, "not shown: changed white space in ");
	words_count(&text, page->passed_over, "line");
	page_add(page, TEXT_STYLE_NOTE, text.data);
}

void page_build(struct page *page, const struct changes *changes, const struct delta *delta,
		const struct page_form *form)
{
	page_add_heading(page, changes, delta, form);
	if (!form->has_headers)
		page_add_passed_over(page);
	page_add_hunks(page, &page->comparison.hunks, form);
}

static void print_part(const struct page_line *line, struct text_span part, FILE *out, bool color)
{
	AUTO(mem) char *text = text_copy_n(line->text + part.from, part.to - part.from);

	text_style_print(out, color, part.text_style, text);
}

void page_print_line(const struct page_line *line, FILE *out, bool color)
{
	size_t done = 0;

	ARRAY_EACH(span, &line->spans) {
		print_part(line, (struct text_span){done, span->from, line->text_style}, out,
			   color);
		print_part(line, *span, out, color);
		done = span->to;
	}
	text_style_print(out, color, line->text_style, line->text + done);
	fputc('\n', out);
}

void page_print(const struct page *page, FILE *out, const char *prefix, bool color)
{
	ARRAY_EACH(line, page) {
		fputs(prefix, out);
		page_print_line(line, out, color);
	}
}

void page_cleanup(struct page *page)
{
	ARRAY_EACH(line, page) {
		free(line->text);
		free(line->spans.items);
	}
	comparison_cleanup(&page->comparison);
	free(page->items);
	*page = (struct page){0};
}
