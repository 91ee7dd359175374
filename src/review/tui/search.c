/* Searches the review's names and lines, those of folded files too. */
#include <ctype.h>
#include <string.h>

#include "review/tui/view.h"

enum {
	TOPICS_BETWEEN_CALLS = 500
};

const char *view_match(const struct view *view, const char *text)
{
	if (!view->pattern)
		return NULL;
	for (const char *at = view->pattern; *at; at++)
		if (isupper((unsigned char)*at))
			return strstr(text, view->pattern);
	return strcasestr(text, view->pattern);
}

static bool starts_match(const struct view *view, const struct strip_part *part)
{
	return part->line != NO_PAGE_LINE && part->offset == 0 && part->length > 0 &&
	       view_match(view, view->sheet.page.items[part->line].text);
}

static void go_to_match(struct view *view, size_t row)
{
	view_jump(view, row);
	view->in_text = row > 0; /* the first line is the name */
}

static bool search_rows(struct view *view, int direction)
{
	for (long row = (long)view->text.cursor + direction;
	     row >= 0 && row < (long)view->strips.count; row += direction) {
		const struct strip *strip = &view->strips.items[row];

		if (starts_match(view, &strip->left) || starts_match(view, &strip->main)) {
			go_to_match(view, (size_t)row);
			return true;
		}
	}
	return false;
}

static bool search_topic(struct view *view, size_t index, int direction)
{
	AUTO(sheet) struct sheet sheet = {0};
	struct topic *topic = &view->outline->items[index];
	struct sheet_form form = view->form;

	/* A group's page only repeats the names of its files. */
	if (outline_is_group(topic) || topic->is_hidden)
		return false;
	form.unfolds = true;
	sheet_build(&sheet, view->outline, topic, &form);
	for (size_t done = 0; done < sheet.page.count; done++) {
		size_t line = direction > 0 ? done : sheet.page.count - 1 - done;

		if (!view_match(view, sheet.page.items[line].text))
			continue;
		topic->is_unfolded |= line > 0;
		view_go_to_topic(view, index);
		go_to_match(view, view_row_of(view, line));
		return true;
	}
	return false;
}

static bool search_folded(struct view *view)
{
	AUTO(sheet) struct sheet sheet = {0};
	struct sheet_form form = view->form;

	form.unfolds = true;
	sheet_build(&sheet, view->outline, view_topic(view), &form);
	ARRAY_EACH(line, &sheet.page)
		if (line->hunk >= 0 && view_match(view, line->text))
			return true;
	return false;
}

bool view_search(struct view *view, int direction, bool (*go_on)(size_t done, size_t total))
{
	size_t count = view->outline->count, index = view->visible.items[view->list.cursor];

	if (view->sheet.is_folded && direction > 0 && search_folded(view)) {
		view_topic(view)->is_unfolded = true;
		view_go_to_topic(view, index);
	}
	if (!outline_is_group(view_topic(view)) && search_rows(view, direction))
		return true;
	for (size_t done = 1; done <= count; done++) {
		index = (index + (direction > 0 ? 1 : count - 1)) % count;
		if (search_topic(view, index, direction))
			return true;
		if (done % TOPICS_BETWEEN_CALLS == 0 && !go_on(done, count))
			break;
	}
	return false;
}
