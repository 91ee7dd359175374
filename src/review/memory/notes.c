#include "review/memory/notes.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/escape.h"
#include "review/columns.h"
#include "review/diff/edits.h"
#include "review/memory/files.h"

#define NOTES "notes"

enum {
	LONGEST_QUOTE = 160
};

static void note_cleanup(struct note *note)
{
	free(note->written.path);
	free(note->now.path);
	free(note->sum);
	free(note->quote);
	free(note->text);
}

void notes_cleanup(struct notes *notes)
{
	ARRAY_EACH(note, notes)
		note_cleanup(note);
	free(notes->items);
	*notes = (struct notes){.changes = notes->changes};
}

static int load(struct notes *notes, struct error *err)
{
	AUTO(table) struct table table = {0};

	if (memory_load(&table, notes->changes->session, NOTES, err) < 0)
		return -1;
	while (table_has_more(&table)) {
		struct note *note = ARRAY_PUSH(notes);

		note->id = table_number(&table);
		note->written.path = text_copy(table_path(&table));
		note->written.line = (uint32_t)table_number(&table);
		note->side = table_number(&table) ? SIDE_SESSION : SIDE_HOST;
		note->sum = text_copy(table_text(&table));
		note->quote = escape_text(table_text(&table));
		note->text = escape_text(table_text(&table));
		note->is_sent = table_number(&table);
	}
	if (!table.unsound)
		return 0;
	notes_cleanup(notes);
	return memory_damaged(notes->changes->session, NOTES, err);
}

int notes_read(struct notes *notes, const struct changes *changes, struct error *err)
{
	notes->changes = changes;
	notes_cleanup(notes);
	if (load(notes, err) < 0)
		return -1;
	notes_follow(notes);
	return 0;
}

size_t notes_count_unsent(const struct notes *notes)
{
	size_t count = 0;

	ARRAY_EACH(note, notes)
		count += !note->is_sent;
	return count;
}

/* Gives the lock, and the notes as they are stored now. */
static int begin_change(struct notes *stored, struct error *err)
{
	AUTO(fd) int lock = memory_lock(stored->changes->session, err);

	if (lock < 0 || (load(stored, err) < 0 && memory_set_aside(lock, NOTES, err) < 0))
		return -1;
	return fd_take(&lock);
}

/* Stores all that have a text. */
static int end_change(struct notes *notes, const struct notes *stored, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	memory_begin(&out, NOTES);
	ARRAY_EACH(note, stored) {
		if (!*note->text)
			continue;
		table_put_number(&out, note->id);
		table_put_text(&out, note->written.path);
		table_put_number(&out, note->written.line);
		table_put_number(&out, note->side == SIDE_SESSION);
		table_put_text(&out, note->sum);
		table_put_text(&out, note->quote);
		table_put_text(&out, note->text);
		table_put_number(&out, note->is_sent);
	}
	if (memory_save(notes->changes->session, NOTES, &out, err) < 0)
		return -1;
	return notes_read(notes, notes->changes, err);
}

struct note *notes_find(const struct notes *notes, uint64_t id)
{
	ARRAY_EACH(note, notes)
		if (note->id == id)
			return note;
	return NULL;
}

static int check_length(const char *text, struct error *err)
{
	return strlen(text) > LONGEST_NOTE
		       ? error_set(err, "a note holds at most %d bytes", LONGEST_NOTE)
		       : 0;
}

static char *quote_line(const struct bytes *content, uint32_t line)
{
	AUTO(line_starts) struct line_starts starts = {0};
	AUTO(bytes) struct bytes quote = {0};

	line_starts_find(&starts, content);
	if (line == 0 || line >= starts.count)
		return text_copy("");

	const char *start = starts.items[line - 1], *end = starts.items[line];

	start += strspn(start, " \t");
	while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
		end--;
	columns_add_content(&quote, start, MIN((size_t)(end - start), (size_t)LONGEST_NOTE));
	return text_copy_n(bytes_text(&quote), columns_fit(bytes_text(&quote), LONGEST_QUOTE));
}

int notes_add(struct notes *notes, struct note_place place, enum side side,
	      const struct bytes *content, const char *text, struct error *err)
{
	AUTO(notes) struct notes stored = {.changes = notes->changes};
	AUTO(fd) int lock = check_length(text, err) < 0 ? -1 : begin_change(&stored, err);
	uint64_t id = (uint64_t)clock_now();
	char sum[HASH_TEXT_SIZE] = "";

	if (lock < 0)
		return -1;
	if (stored.count >= MOST_NOTES)
		return error_set(err, "a session holds at most %d notes: delete some", MOST_NOTES);
	if (place.line > 0) {
		if (memory_keep_text(notes->changes->session, content, true, err) < 0)
			return -1;
		hash_text(bytes_text(content), content->size, sum);
	}
	while (notes_find(&stored, id))
		id++;
	*ARRAY_PUSH(&stored) = (struct note){.id = id,
					     .written = {text_copy(place.path), place.line},
					     .side = side,
					     .sum = text_copy(sum),
					     .quote = quote_line(content, place.line),
					     .text = text_copy(text)};
	return end_change(notes, &stored, err);
}

int notes_rewrite(struct notes *notes, const struct note *note, const char *text, struct error *err)
{
	AUTO(notes) struct notes stored = {.changes = notes->changes};
	AUTO(fd) int lock = check_length(text, err) < 0 ? -1 : begin_change(&stored, err);

	if (lock < 0)
		return -1;

	struct note *same = notes_find(&stored, note->id);

	/* Another review has deleted it, but the user's latest word counts. */
	if (!same) {
		same = ARRAY_PUSH(&stored);
		*same = (struct note){
			.id = note->id,
			.written = {text_copy(note->written.path), note->written.line},
			.side = note->side,
			.sum = text_copy(note->sum),
			.quote = text_copy(note->quote)};
	}
	free(same->text);
	same->text = text_copy(text);
	same->is_sent = false;
	return end_change(notes, &stored, err);
}

int notes_mark_sent(struct notes *notes, struct error *err)
{
	AUTO(notes) struct notes stored = {.changes = notes->changes};
	AUTO(fd) int lock = begin_change(&stored, err);

	if (lock < 0)
		return -1;
	ARRAY_EACH(note, &stored) {
		const struct note *known = notes_find(notes, note->id);

		note->is_sent |= known && text_equal(known->text, note->text);
	}
	return end_change(notes, &stored, err);
}

static bool is_done(const struct notes *notes, const struct note *note)
{
	return note->is_sent && !changes_find(notes->changes, note->now.path);
}

int notes_drop_done(struct notes *notes, struct error *err)
{
	AUTO(notes) struct notes stored = {.changes = notes->changes};
	size_t done = 0;

	ARRAY_EACH(note, notes)
		done += is_done(notes, note);
	if (done == 0)
		return 0;

	AUTO(fd) int lock = begin_change(&stored, err);

	if (lock < 0)
		return -1;
	ARRAY_EACH(note, &stored) {
		const struct note *known = notes_find(notes, note->id);

		if (note->is_sent && known && is_done(notes, known))
			note->text[0] = '\0';
	}
	return end_change(notes, &stored, err);
}

int notes_list_texts(const struct notes *notes, struct strings *sums, struct error *err)
{
	AUTO(notes) struct notes stored = {.changes = notes->changes};

	if (load(&stored, err) < 0)
		return -1;
	ARRAY_EACH(note, &stored)
		strings_add(sums, note->sum);
	return 0;
}
