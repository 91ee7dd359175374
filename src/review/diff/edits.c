#include "review/diff/edits.h"

#include <string.h>
#include <sys/param.h>

#include "base/hash.h"

#define NO_LINE SIZE_MAX

void line_starts_find(struct line_starts *starts, const struct bytes *text)
{
	const char *at = bytes_text(text), *end = at + text->size;

	while (at < end) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));

		*ARRAY_PUSH(starts) = at;
		at = newline ? newline + 1 : end;
	}
	*ARRAY_PUSH(starts) = end;
}

void line_starts_cleanup(struct line_starts *starts)
{
	free(starts->items);
}

static size_t size_of(const struct line_starts *starts, size_t from, size_t count)
{
	return (size_t)(starts->items[from + count] - starts->items[from]);
}

void edits_of_hunks(struct edits *edits, const struct hunks *hunks)
{
	ARRAY_EACH(hunk, hunks) {
		struct line_edit *edit = NULL;
		size_t old = hunk->old_from, new = hunk->new_from;

		for (size_t i = hunk->first; i < hunk->first + hunk->count; i++) {
			char origin = hunks->lines.items[i].origin;

			if (origin == ' ') {
				edit = NULL;
			} else if (!edit) {
				edit = ARRAY_PUSH(edits);
				*edit = (struct line_edit){.old_from = old,
							   .new_from = new,
							   .hunk = (size_t)(hunk - hunks->items)};
			}
			old += origin != '+';
			new += origin != '-';
			if (edit) {
				edit->old_count = old - edit->old_from;
				edit->new_count = new - edit->new_from;
			}
		}
	}
}

int edits_find(struct edits *edits, const struct bytes *before, const struct bytes *after,
	       struct error *err)
{
	AUTO(hunks) struct hunks hunks = {0};

	if (hunks_find(&hunks, before, after, USUAL_HUNK_RULES, err) < 0)
		return -1;
	edits_of_hunks(edits, &hunks);
	return 0;
}

void edits_name(const struct edits *edits, const struct bytes *before, const struct bytes *after,
		struct strings *names)
{
	AUTO(line_starts) struct line_starts new = {0};
	char old_sum[HASH_TEXT_SIZE], name[HASH_TEXT_SIZE];

	line_starts_find(&new, after);
	hash_text(bytes_text(before), before->size, old_sum);
	ARRAY_EACH(edit, edits) {
		AUTO(mem)
		char *place = text_format("%s %zu %zu\n", old_sum, edit->old_from, edit->old_count);
		struct hash hash = hash_begin();

		hash_add(&hash, place, strlen(place));
		hash_add(&hash, new.items[edit->new_from],
			 size_of(&new, edit->new_from, edit->new_count));
		hash_end_text(&hash, name);
		strings_add(names, name);
	}
}

void edits_apply(const struct edits *edits, const struct bytes *before, const struct bytes *after,
		 const bool *taken, struct bytes *out)
{
	AUTO(line_starts) struct line_starts old = {0}, new = {0};
	size_t done = 0;

	line_starts_find(&old, before);
	line_starts_find(&new, after);
	ARRAY_EACH(edit, edits) {
		if (!taken[edit - edits->items])
			continue;
		bytes_add(out, old.items[done], size_of(&old, done, edit->old_from - done));
		bytes_add(out, new.items[edit->new_from],
			  size_of(&new, edit->new_from, edit->new_count));
		done = edit->old_from + edit->old_count;
	}
	bytes_add(out, old.items[done], size_of(&old, done, old.count - 1 - done));
}

size_t edits_follow(const struct edits *edits, size_t line, bool *was_changed)
{
	size_t place = line;

	*was_changed = false;
	ARRAY_EACH(edit, edits) {
		if (line < edit->old_from)
			break;

		size_t offset = line - edit->old_from;

		if (offset < edit->old_count) {
			*was_changed = true;
			return edit->new_from + MIN(offset, MAX(edit->new_count, 1) - 1);
		}
		place = edit->new_from + edit->new_count + (offset - edit->old_count);
	}
	return place;
}

/* For each old line, the new one that it is paired with, or NO_LINE. */
static size_t *pair_lines(const struct edits *edits, size_t old_lines)
{
	size_t *pairs = mem_zeroed(old_lines + 1, sizeof(size_t));
	size_t old = 0, new = 0;

	ARRAY_EACH(edit, edits) {
		while (old < edit->old_from)
			pairs[old++] = new ++;
		while (old < edit->old_from + edit->old_count)
			pairs[old++] = NO_LINE;
		new += edit->new_count;
	}
	while (old < old_lines)
		pairs[old++] = new ++;
	return pairs;
}

size_t edits_count_passed_over(const struct edits *edits, const struct bytes *before,
			       const struct bytes *after)
{
	AUTO(line_starts) struct line_starts old = {0}, new = {0};
	size_t count = 0;

	line_starts_find(&old, before);
	line_starts_find(&new, after);

	AUTO(mem) size_t *pairs = pair_lines(edits, old.count - 1);

	for (size_t line = 0; line + 1 < old.count; line++) {
		size_t size = size_of(&old, line, 1);

		if (pairs[line] != NO_LINE)
			count += size != size_of(&new, pairs[line], 1) ||
				 memcmp(old.items[line], new.items[pairs[line]], size) != 0;
	}
	return count;
}

/*
 * The lines that both differences pair alike cut the texts into regions. Within one, the two may
 * disagree on everything, but all edits of either lead from the same old text to the same new one.
 */
void edits_match(const struct edits *exact, const struct edits *shown, size_t old_lines,
		 struct edit_range *ranges)
{
	AUTO(mem) size_t *exact_pairs = pair_lines(exact, old_lines);
	AUTO(mem) size_t *shown_pairs = pair_lines(shown, old_lines);
	AUTO(mem) size_t *regions = mem_zeroed(old_lines + 1, sizeof(size_t));
	size_t first = 0, end = 0;

	for (size_t line = 0; line < old_lines; line++)
		regions[line + 1] = regions[line] + (exact_pairs[line] != NO_LINE &&
						     exact_pairs[line] == shown_pairs[line]);
	ARRAY_EACH(edit, shown) {
		size_t region = regions[edit->old_from];

		while (first < exact->count && regions[exact->items[first].old_from] < region)
			first++;
		while (end < exact->count && regions[exact->items[end].old_from] <= region)
			end++;
		if (edit == shown->items || edit[-1].hunk != edit->hunk)
			ranges[edit->hunk].first = first;
		ranges[edit->hunk].end = end;
	}
}

void edits_cleanup(struct edits *edits)
{
	free(edits->items);
	*edits = (struct edits){0};
}
