/* A note follows its line, by the difference between the file then and now. */
#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "review/diff/comparison.h"
#include "review/diff/edits.h"
#include "review/memory/files.h"
#include "review/memory/notes.h"

/* One version of a file, on which some notes were written, and what has become of it. */
struct file_course {
	const char *path; /* now */
	struct bytes then, now;
	struct line_starts lines_then, lines_now;
	struct edits edits;
	bool is_known;
};

static void file_course_cleanup(struct file_course *course)
{
	bytes_cleanup(&course->then);
	bytes_cleanup(&course->now);
	line_starts_cleanup(&course->lines_then);
	line_starts_cleanup(&course->lines_now);
	edits_cleanup(&course->edits);
}

/* The delta that has the path on either side. The deltas are built only for a file that was
 * deleted. */
static struct delta find_delta(const struct changes *changes, struct deltas *deltas,
			       const char *path)
{
	struct change *change = changes_find(changes, path);

	if (!change)
		return (struct delta){0};
	if (change->kind != CHANGE_DELETED && change->kind != CHANGE_ADDED)
		return delta_of(change);
	if (!deltas->changes) {
		AUTO(selection) struct selection all = selection_new(changes, true);

		deltas_build(deltas, &all);
	}
	ARRAY_EACH(delta, deltas)
		if (delta->change == change || delta->old == change)
			return *delta;
	return delta_of(change);
}

/* A file that is not among the changes is the same on the host. */
static bool read_now(struct bytes *text, const struct changes *changes, const struct delta *delta,
		     const struct note *note)
{
	AUTO(comparison) struct comparison comparison = {0};
	const struct change *change = note->side == SIDE_HOST ? delta->old : delta->new;
	const struct bytes *side = note->side == SIDE_HOST ? &comparison.before : &comparison.after;
	struct error unused;

	if (!delta->change)
		return fs_read(AT_FDCWD, note->written.path, READING_LIMIT, text) == 0;
	if (!change ||
	    comparison_make_readable(&comparison, changes, delta, READING_LIMIT, &unused) < 0)
		return false;
	if (comparison.form == FORM_NONE)
		return changes_read_content(changes, change, note->side, READING_LIMIT, text,
					    &unused) == 0;
	bytes_add(text, bytes_text(side), side->size);
	return comparison.form == FORM_TEXT;
}

static void find_course(struct file_course *course, const struct changes *changes,
			struct deltas *deltas, const struct note *note)
{
	struct delta delta = find_delta(changes, deltas, note->written.path);
	AUTO(hunks) struct hunks hunks = {0};
	struct error unused;

	course->path = delta.change ? delta.change->path : note->written.path;
	course->is_known = note->written.line > 0 &&
			   read_now(&course->now, changes, &delta, note) &&
			   memory_find_text(changes->session, note->sum, &course->then) &&
			   hunks_find(&hunks, &course->then, &course->now,
				      (struct hunk_rules){.ignores_space = true}, &unused) == 0;
	edits_of_hunks(&course->edits, &hunks);
	line_starts_find(&course->lines_then, &course->then);
	line_starts_find(&course->lines_now, &course->now);
}

static size_t count_equal(const struct line_starts *lines, const char *text, size_t size,
			  size_t *last)
{
	size_t count = 0;

	for (size_t i = 0; i + 1 < lines->count; i++) {
		if ((size_t)(lines->items[i + 1] - lines->items[i]) == size &&
		    memcmp(lines->items[i], text, size) == 0) {
			*last = i;
			count++;
		}
	}
	return count;
}

/* A difference knows no moves. A line that each version has just once is taken to be the same. */
static bool find_moved(const struct file_course *course, size_t line, size_t *place)
{
	const char *text = course->lines_then.items[line];
	size_t size = (size_t)(course->lines_then.items[line + 1] - text), found;

	if (count_equal(&course->lines_then, text, size, &found) != 1 ||
	    count_equal(&course->lines_now, text, size, &found) != 1)
		return false;
	*place = found;
	return true;
}

static void place_note(struct note *note, const struct file_course *course)
{
	note->now = (struct note_place){text_copy(course->path), note->written.line};
	note->is_outdated = note->written.line > 0;
	if (!course->is_known || note->written.line == 0 ||
	    note->written.line >= course->lines_then.count)
		return;

	size_t place = edits_follow(&course->edits, note->written.line - 1, &note->is_outdated);

	if (note->is_outdated && find_moved(course, note->written.line - 1, &place))
		note->is_outdated = false;
	note->now.line = (uint32_t)MIN(place + 1, MAX(course->lines_now.count - 1, 1));
}

static int compare_versions_of(const void *a, const void *b)
{
	const struct note *left = a, *right = b;
	int order = path_compare(left->written.path, right->written.path);

	if (order == 0)
		order = strcmp(left->sum, right->sum);
	return order ? order : (int)left->side - (int)right->side;
}

static int compare_places(const void *a, const void *b)
{
	const struct note *left = a, *right = b;
	int order = path_compare(left->now.path, right->now.path);

	if (order == 0)
		order = (left->now.line > right->now.line) - (left->now.line < right->now.line);
	return order ? order : (left->id > right->id) - (left->id < right->id);
}

void notes_follow(struct notes *notes)
{
	AUTO(deltas) struct deltas deltas = {0};

	mem_sort(notes->items, notes->count, sizeof(struct note), compare_versions_of);
	for (size_t next = 0; next < notes->count;) {
		AUTO(file_course) struct file_course course = {0};
		const struct note *first = &notes->items[next];

		find_course(&course, notes->changes, &deltas, first);
		while (next < notes->count && compare_versions_of(first, &notes->items[next]) == 0)
			place_note(&notes->items[next++], &course);
	}
	mem_sort(notes->items, notes->count, sizeof(struct note), compare_places);
}
