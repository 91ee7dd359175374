/* The keys whose effect the review remembers. */
#include <string.h>

#include "base/escape.h"
#include "review/tui/keys.h"

static void toggle(struct dialog *dialog)
{
	struct view *view = dialog->view;
	struct outline *outline = view->outline;
	const struct topic *topic = view_topic(view);
	int hunk = view->in_text ? view_hunk(view) : -1;

	if (topic->content && topic->content->source.index < 0) {
		dialog_say(dialog, "These are taken or left with the files of their git directory");
		return;
	}
	if (view->in_text && view->sheet.is_since_read) {
		dialog_say(dialog, "Hunks are chosen in the whole diff: press d");
		return;
	}
	if (topic->content)
		dialog_say(dialog, "All commits and refs are taken or left together");
	while (topic->content)
		topic--;
	if (hunk >= 0)
		sheet_take_hunk(
			&view->sheet, outline, topic, (size_t)hunk,
			!text_equal(sheet_hunk_mark(&view->sheet, outline, topic, (size_t)hunk),
				    "[x]"));
	else
		outline_toggle(outline, topic, outline->items + topic->end);
	if (view->in_text && topic->kind == TOPIC_FILE && view->sheet.hunk_count == 0)
		dialog_say(dialog, "This change is taken or left as a whole");
}

bool keys_would_read(const struct view *view)
{
	const struct topic *topic = view_topic(view);

	return topic->kind == TOPIC_FILE && topic->unread && !topic->stays_unread &&
	       view_shows_end(view) && sheet_shows_all(&view->sheet);
}

void keys_count_as_read(struct dialog *dialog)
{
	struct view *view = dialog->view;
	struct topic *topic = view_topic(view);
	struct error err;

	if (readings_add(&view->outline->readings, topic->delta, &view->sheet.page.comparison,
			 &err) < 0) {
		dialog_say(dialog, err.message);
		topic->stays_unread = true;
	}
	outline_recount(view->outline);
}

static void toggle_read(struct dialog *dialog)
{
	struct outline *outline = dialog->view->outline;
	struct topic *topic = view_topic(dialog->view);

	if (topic->kind != TOPIC_FILE) {
		dialog_say(dialog, "Only a file is marked as read");
		return;
	}
	topic->stays_unread = readings_of(&outline->readings, topic->delta)->is_read;
	if (!topic->stays_unread) {
		keys_count_as_read(dialog);
		return;
	}
	readings_remove(&outline->readings, topic->delta);
	outline_recount(outline);
}

/* The note under the cursor, or the first on the line there; or NULL. */
static const struct note *find_note(const struct view *view)
{
	const struct page *page = &view->sheet.page;
	const struct page_line *line = view_line(view);
	bool is_numbered = line->old_number || line->new_number;

	if (is_numbered && line + 1 < page->items + page->count && line[1].note)
		line++;
	return view->in_text && line->note ? &view->outline->notes.items[line->note - 1] : NULL;
}

static void show_notes(struct view *view)
{
	outline_recount(view->outline);
	view_reload(view);
}

static int store_note(struct view *view, const struct note *note, const char *typed,
		      struct error *err)
{
	AUTO(mem) char *text = escape_text(typed + strspn(typed, " "));

	if (note)
		return text_equal(note->text, text) && !note->is_sent
			       ? 0
			       : notes_rewrite(&view->outline->notes, note, text, err);
	if (!*text)
		return 0;
	return sheet_add_note(&view->sheet, view->outline, view_topic(view),
			      view->in_text ? view_line(view) : NULL, text, err);
}

static void write_note(struct dialog *dialog)
{
	struct view *view = dialog->view;
	const struct note *note = find_note(view);
	const struct page_line *line = view_line(view);
	bool is_on_line = note || (view->in_text && (line->old_number || line->new_number));
	AUTO(mem) char *label = text_copy(is_on_line ? "Note: " : "Note on the file: ");
	AUTO(bytes) struct bytes text = {0};
	uint64_t id = note ? note->id : 0;
	struct error err;

	if (!note && view_topic(view)->kind != TOPIC_FILE) {
		dialog_say(dialog, "A note goes on a changed file, or on one of its lines");
		return;
	}
	bytes_add_text(&text, note ? note->text : "");
	/* A failure must not cost what was typed. */
	while (dialog_read_line(dialog, label, &text) &&
	       store_note(view, note, bytes_text(&text), &err) < 0) {
		AUTO(mem) char *reason = escape_text(err.message);

		free(label);
		label = text_format("Not stored (%s). Note: ", reason);
		note = notes_find(&view->outline->notes, id);
	}
	show_notes(view);
}

static void delete_note(struct dialog *dialog)
{
	struct view *view = dialog->view;
	const struct note *note = find_note(view);
	struct error err;

	if (!note) {
		dialog_say(dialog, "There is no note here");
		return;
	}
	if (!note->is_sent && !dialog_confirm(dialog, "Delete this note?  [y]es  [n]o"))
		return;
	if (notes_rewrite(&view->outline->notes, note, "", &err) < 0)
		dialog_say(dialog, err.message);
	show_notes(view);
}

bool keys_mark(struct dialog *dialog, int key)
{
	struct outline *outline = dialog->view->outline;

	if (key == ' ')
		toggle(dialog);
	else if (key == 'a')
		outline_toggle(outline, outline->items, outline->items + outline->count);
	else if (key == 'm')
		toggle_read(dialog);
	else if (key == 't')
		write_note(dialog);
	else if (key == 'x')
		delete_note(dialog);
	else
		return false;
	return true;
}
