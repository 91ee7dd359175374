/* The notes as the agent and other tools get them. */
#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "review/describe.h"
#include "review/json/fields.h"
#include "review/memory/notes.h"

void note_describe_place(struct bytes *out, const struct changes *changes, const struct note *note)
{
	describe_path(out, changes, note->now.path);
	if (note->now.line > 0)
		bytes_printf(out, ":%u", note->now.line);
}

static void add_to_prompt(struct bytes *out, const struct changes *changes, const struct note *note)
{
	const struct session *session = changes->session;
	/* The agent reads a relative path from where it was started. */
	const char *name = text_equal(session->cwd, session->layout.workspace)
				   ? changes_name_of(changes, note->now.path)
				   : note->now.path;

	escape_add(out, name, strlen(name));
	if (note->now.line > 0)
		bytes_printf(out, ":%u", note->now.line);
	if (note->side == SIDE_HOST)
		bytes_add_text(out, " (a line that you removed, by its old number)");
	else if (note->is_outdated)
		bytes_add_text(out, " (the line has changed since I wrote this)");
	if (*note->quote)
		bytes_printf(out, "\n> %s", note->quote);
	bytes_printf(out, "\n%s\n\n", note->text);
}

void notes_write_prompt(const struct notes *notes, struct bytes *out)
{
	bytes_add_text(out, "I have reviewed your changes. Here are my notes, each with its file "
			    "and line.\n\n");
	ARRAY_EACH(note, notes)
		if (!note->is_sent)
			add_to_prompt(out, notes->changes, note);
	bytes_add_text(out, "Please deal with each of them.");
}

void notes_add_json(struct bytes *out, const struct changes *changes)
{
	AUTO(notes) struct notes notes = {0};
	struct error err;
	bool is_complete = notes_read(&notes, changes, &err) == 0;

	if (!is_complete && err.code != 0)
		failure_note(&err);
	field_flag(out, "notes_complete", is_complete);
	field_key(out, "notes");
	bytes_add_text(out, "[");
	ARRAY_EACH(note, &notes) {
		bytes_add_text(out, note == notes.items ? "\n{" : ",\n{");
		field_path(out, "path", changes_name_of(changes, note->now.path));
		if (note->now.line > 0) {
			field_number(out, "line", note->now.line);
			field_text(out, "side", note->side == SIDE_HOST ? "old" : "new");
			field_text(out, "quote", note->quote);
		}
		field_text(out, "text", note->text);
		field_flag(out, "outdated", note->is_outdated);
		field_flag(out, "sent", note->is_sent);
		bytes_add_text(out, "}");
	}
	bytes_add_text(out, "]");
}
