/* Takes pieces out of a text, and puts them back into what the command has made of it. */
#include <string.h>

#include "overlay/withheld.h"

static size_t find_from(const struct bytes *text, const struct bytes *lines, size_t from)
{
	const char *start = bytes_text(text), *end = start + text->size;

	for (const char *at = start + from; at < end; at++) {
		const char *after = at + lines->size;

		if (lines->size <= (size_t)(end - at) &&
		    memcmp(at, bytes_text(lines), lines->size) == 0 &&
		    (after == end || *after == '\n') && (at == start || at[-1] == '\n'))
			return (size_t)(at - start);
		if (!(at = memchr(at, '\n', (size_t)(end - at))))
			break;
	}
	return SIZE_MAX;
}

size_t withheld_find_lines(const struct bytes *text, const struct bytes *lines, uint64_t rank)
{
	size_t at = find_from(text, lines, 0);

	for (; rank > 0 && at != SIZE_MAX; rank--)
		at = find_from(text, lines, at + 1);
	return at;
}

static void replace(struct bytes *text, size_t start, size_t size, const struct bytes *with)
{
	struct bytes result = {0};

	bytes_add(&result, bytes_text(text), start);
	bytes_add(&result, bytes_text(with), with->size);
	bytes_add(&result, bytes_text(text) + start + size, text->size - start - size);
	bytes_cleanup(text);
	*text = result;
}

struct withheld_piece *withheld_take_out(struct withheld_file *file, struct bytes *text,
					 size_t start, size_t size, const struct bytes *shown)
{
	struct withheld_piece *piece = ARRAY_PUSH(&file->pieces);

	bytes_add(&piece->original, bytes_text(text) + start, size);
	bytes_add(&piece->shown, bytes_text(shown), shown->size);
	replace(text, start, size, shown);
	for (size_t at = 0; (at = find_from(text, shown, at)) < start; at++)
		piece->rank++;
	return piece;
}

static bool has_line_that_starts(const struct bytes *text, const char *start, size_t size)
{
	for (const char *line = bytes_text(text); line; line = strchr(line, '\n')) {
		line += strspn(line, "\n \t");
		if (strncmp(line, start, size) == 0)
			return true;
	}
	return false;
}

/*
 * Out of its place, a line could break the file, so it becomes a comment. So does one that would
 * overrule the value which the command has given its variable.
 */
static void add_at_end(const struct withheld_piece *piece, const struct bytes *text,
		       struct bytes *end)
{
	const struct bytes *lines = &piece->original;
	bool stays_in_force =
		piece->stands_alone &&
		!has_line_that_starts(text, lines->data, strcspn(lines->data, "=") + 1);

	for (size_t i = 0; i < lines->size; i++) {
		if (!stays_in_force && (i == 0 || lines->data[i - 1] == '\n'))
			bytes_add_text(end, "# ");
		bytes_add(end, &lines->data[i], 1);
	}
	bytes_add_text(end, "\n");
}

/* The command has indented the line otherwise, as a formatter does. */
static bool put_back_indented(const struct withheld_piece *piece, struct bytes *text)
{
	size_t indent = strspn(bytes_text(&piece->shown), " \t");

	if (indent > piece->original.size || indent == piece->shown.size)
		return false;

	const struct bytes original = {.data = piece->original.data + indent,
				       .size = piece->original.size - indent};
	size_t size = piece->shown.size - indent;

	for (const char *line = bytes_text(text); line; line = strchr(line, '\n')) {
		line += strspn(line, "\n \t");
		if (strcspn(line, "\n") == size &&
		    memcmp(line, piece->shown.data + indent, size) == 0) {
			replace(text, (size_t)(line - text->data), size, &original);
			return true;
		}
	}
	return false;
}

void withheld_put_back(const struct withheld_file *file, struct bytes *text)
{
	AUTO(mem) bool *is_lost = mem_zeroed(file->pieces.count, sizeof(bool));

	for (size_t i = file->pieces.count; i-- > 0;) {
		const struct withheld_piece *piece = &file->pieces.items[i];
		size_t at = withheld_find_lines(text, &piece->shown, piece->rank);

		if (at != SIZE_MAX)
			replace(text, at, piece->shown.size, &piece->original);
		is_lost[i] = at == SIZE_MAX;
	}
	for (size_t i = 0; i < file->pieces.count; i++) {
		AUTO(bytes) struct bytes end = {0};
		const struct withheld_piece *piece = &file->pieces.items[i];

		/* An interrupted attempt may have put it back already. */
		if (!is_lost[i] || withheld_find_lines(text, &piece->original, 0) != SIZE_MAX)
			continue;
		if (put_back_indented(piece, text))
			continue;
		add_at_end(piece, text, &end);
		if (memmem(bytes_text(text), text->size, end.data, end.size))
			continue;
		if (text->size > 0 && text->data[text->size - 1] != '\n')
			bytes_add_text(text, "\n");
		bytes_add(text, end.data, end.size);
	}
}
