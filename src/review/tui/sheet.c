#include "review/tui/sheet.h"

#include <string.h>

#include "review/memory/files.h"
#include "review/tui/generated.h"

static void add_counts(struct page *page, const struct hunks *hunks)
{
	struct page_line *title = page->items;
	struct bytes text = {0};

	bytes_printf(&text, "%s ", title->text);
	for (int turn = 0; turn < 2; turn++) {
		size_t count = turn == 0 ? hunks->added : hunks->removed, from = text.size;

		if (count == 0)
			continue;
		bytes_printf(&text, " %c%zu", turn == 0 ? '+' : '-', count);
		*ARRAY_PUSH(&title->spans) = (struct text_span){
			from + 1, text.size, turn == 0 ? TEXT_STYLE_ADDED : TEXT_STYLE_REMOVED};
	}
	free(title->text);
	title->text = text.data;
}

static int find_ranges(struct sheet *sheet, struct error *err)
{
	const struct comparison *comparison = &sheet->page.comparison;
	AUTO(edits) struct edits exact = {0}, shown = {0};

	if (edits_find(&exact, &comparison->before, &comparison->after, err) < 0)
		return -1;
	edits_of_hunks(&shown, &comparison->hunks);
	edits_name(&exact, &comparison->before, &comparison->after, &sheet->edits);
	sheet->hunk_count = comparison->hunks.count;
	sheet->ranges = mem_zeroed(sheet->hunk_count + 1, sizeof(struct edit_range));
	edits_match(&exact, &shown, hunks_count_lines(&comparison->before), sheet->ranges);
	return 0;
}

static void add_whole_diff(struct sheet *sheet, const struct delta *delta,
			   const struct page_form *form)
{
	struct page *page = &sheet->page;
	struct error err;

	add_counts(page, &page->comparison.hunks);
	page_add_passed_over(page);
	if (choices_can_split(delta, &page->comparison) && find_ranges(sheet, &err) < 0)
		page_add_failure(page, &err);
	page_add_hunks(page, &page->comparison.hunks, form);
}

/* Gives false if the version that was read is not there to compare with. */
static bool add_diff_since(struct page *page, const struct outline *outline,
			   const struct delta *delta, const struct page_form *form)
{
	AUTO(comparison) struct comparison since = {.rules = &form->rules};
	const char *sum = readings_of(&outline->readings, delta)->earlier;
	struct error unused;

	if (!sum || page->comparison.form != FORM_TEXT || delta->change->kind == CHANGE_TYPE ||
	    !memory_find_text(outline->changes->session, sum, &since.before))
		return false;
	bytes_add(&since.after, bytes_text(&page->comparison.after), page->comparison.after.size);
	if (comparison_redo(&since, delta->change, READING_LIMIT, &unused) < 0 ||
	    since.form != FORM_TEXT)
		return false;
	add_counts(page, &since.hunks);
	page_add(page, TEXT_STYLE_NOTE, text_copy("only what is new since you read it"));
	page->passed_over = comparison_count_passed_over(&since);
	page_add_passed_over(page);
	page_add_hunks(page, &since.hunks, form);
	return true;
}

static bool is_on_line(const struct sheet *sheet, const struct note *note,
		       const struct page_line *line)
{
	if (note->now.line == 0)
		return false;
	if (note->side == SIDE_SESSION)
		return note->now.line == line->new_number;
	return !sheet->is_since_read && note->now.line == line->old_number;
}

static bool has_line_of(const struct sheet *sheet, const struct note *note)
{
	ARRAY_EACH(line, &sheet->page)
		if (is_on_line(sheet, note, line))
			return true;
	return false;
}

/* Each note follows its line. One whose line is not shown follows the heading. */
static void insert_notes(struct sheet *sheet, const struct outline *outline, const char *path)
{
	const struct note *first = outline->notes.items, *end = first;
	struct page *page = &sheet->page;
	struct page lines = {0};

	ARRAY_EACH(note, &outline->notes) {
		if (!text_equal(note->now.path, path))
			continue;
		first = first == end ? note : first;
		end = note + 1;
	}
	if (first == end)
		return;
	ARRAY_EACH(line, page) {
		bool ends_heading = line->hunk < 0 &&
				    (line + 1 == page->items + page->count || line[1].hunk >= 0);

		*ARRAY_PUSH(&lines) = *line;
		for (const struct note *note = first; note < end; note++) {
			if (ends_heading ? has_line_of(sheet, note)
					 : !is_on_line(sheet, note, line))
				continue;
			*ARRAY_PUSH(&lines) = outline_note_line(outline, note, !ends_heading);
			lines.items[lines.count - 1].hunk = line->hunk;
		}
	}
	free(page->items);
	page->items = lines.items;
	page->count = lines.count;
	page->capacity = lines.capacity;
}

static void add_lines(struct sheet *sheet, const struct outline *outline, const struct delta *delta,
		      const struct sheet_form *form)
{
	const struct reading *reading = readings_of(&outline->readings, delta);

	sheet->is_since_read =
		form->since_read && add_diff_since(&sheet->page, outline, delta, &form->page);
	if (sheet->is_since_read)
		return;
	if (reading->has_changed)
		page_add(&sheet->page, TEXT_STYLE_NOTE, text_copy("changed since you read it"));
	add_whole_diff(sheet, delta, &form->page);
}

void sheet_build(struct sheet *sheet, const struct outline *outline, struct topic *topic,
		 const struct sheet_form *form)
{
	struct page *page = &sheet->page;
	const char *kind = NULL;

	if (topic->kind != TOPIC_FILE) {
		outline_page(page, outline, topic, &form->page);
		return;
	}
	page_add_heading(page, outline->changes, topic->delta, &form->page);
	if (!form->unfolds && !topic->is_unfolded) {
		kind = generated_kind(outline->changes, topic->delta, &page->comparison);
		topic->is_unfolded = !kind;
	}
	sheet->is_folded = kind != NULL;
	if (sheet->is_folded) {
		add_counts(page, &page->comparison.hunks);
		page_add(page, TEXT_STYLE_NOTE, text_format("a %s, folded", kind));
	} else {
		add_lines(sheet, outline, topic->delta, form);
	}
	insert_notes(sheet, outline, topic->delta->change->path);
}

bool sheet_shows_all(const struct sheet *sheet)
{
	return !sheet->is_folded && !sheet->page.unread && sheet->page.passed_over == 0;
}

const char *sheet_hunk_mark(const struct sheet *sheet, const struct outline *outline,
			    const struct topic *topic, size_t hunk)
{
	struct edit_range range = sheet->ranges[hunk];
	size_t taken = choices_count_taken(outline->choices, outline_change_of(outline, topic),
					   &sheet->edits, range);

	if (range.first == range.end)
		return outline_mark(topic);
	return outline_mark(&(struct topic){.leaves = range.end - range.first, .taken = taken});
}

void sheet_take_hunk(const struct sheet *sheet, struct outline *outline, const struct topic *topic,
		     size_t hunk, bool take)
{
	choices_set_edits(outline->choices, outline_change_of(outline, topic), &sheet->edits,
			  sheet->ranges[hunk], take);
	outline_recount(outline);
}

uint32_t sheet_number_near(const struct sheet *sheet, size_t line)
{
	const struct page *page = &sheet->page;

	for (size_t i = line; i < page->count; i++)
		if (page->items[i].new_number)
			return page->items[i].new_number;
	while (line > 0 && !page->items[line].new_number)
		line--;
	return page->items[line].new_number ? page->items[line].new_number : 1;
}

int sheet_add_note(const struct sheet *sheet, struct outline *outline, const struct topic *topic,
		   const struct page_line *line, const char *text, struct error *err)
{
	const struct comparison *comparison = &sheet->page.comparison;
	struct note_place place = {topic->delta->change->path, line ? line->new_number : 0};
	bool is_on_removed = line && !line->new_number && line->old_number;

	if (is_on_removed && !sheet->is_since_read) {
		place.line = line->old_number;
		return notes_add(&outline->notes, place, SIDE_HOST, &comparison->before, text, err);
	}
	/* Neither side of the change has a line that only the version that was read had. */
	if (is_on_removed)
		place.line = sheet_number_near(sheet, (size_t)(line - sheet->page.items));
	return notes_add(&outline->notes, place, SIDE_SESSION, &comparison->after, text, err);
}

void sheet_cleanup(struct sheet *sheet)
{
	page_cleanup(&sheet->page);
	strings_cleanup(&sheet->edits);
	free(sheet->ranges);
	*sheet = (struct sheet){0};
}
