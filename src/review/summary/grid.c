#include "review/summary/grid.h"

#include <string.h>

#include "review/columns.h"
#include "review/words.h"

enum {
	INDENT = 5, /* "  M  " */
	GAP = 2,
	NAME_COLUMN_LEAST = 28,
	NAME_COLUMN_MOST = 50,
	NAME_LEAST = 24,
	SENTENCE_LINES = 3,
	UNLIMITED_WIDTH = 1000, /* which still keeps a path of 5,000 directories off a log */
};

struct printer {
	FILE *out;
	bool color;
	size_t width, name_column, ref_column;
};

struct grid_line *grid_add_text(struct grid *grid, int kind, enum text_style text_style,
				const char *text)
{
	struct grid_line *line = ARRAY_PUSH(grid);

	*line = (struct grid_line){.kind = kind, .text_style = text_style, .letter = ' '};
	bytes_add_text(&line->name, text);
	return line;
}

struct grid_line *grid_add_delta(struct grid *grid, const struct changes *changes,
				 const struct delta *delta)
{
	struct grid_line *line = grid_add_text(grid, GRID_ENTRY, TEXT_STYLE_PLAIN, "");

	line->letter = describe_letter(delta);
	describe_name(&line->name, changes, delta);
	describe_detail(&line->detail, changes, delta);
	return line;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static size_t minus(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

void grid_add_sentence(struct grid *grid, const char *text, size_t width)
{
	size_t room = width > NAME_LEAST ? width - INDENT : UNLIMITED_WIDTH;

	for (size_t i = 0; *text; i++) {
		struct bytes *line =
			&grid_add_text(grid, GRID_SENTENCE, TEXT_STYLE_PLAIN, i ? "  " : "")->name;
		size_t length = columns_fit(text, room);
		const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

		if (i + 1 == SENTENCE_LINES) {
			columns_add_elided(line, text, room);
			return;
		}
		if (space && space > text)
			length = (size_t)(space - text);
		bytes_add(line, text, length);
		text += length + (text[length] == ' ');
	}
}

static size_t widest_name(const struct grid *grid, unsigned kind, size_t least, size_t most)
{
	ARRAY_EACH(line, grid) {
		size_t width = line->kind == kind ? columns_width(line->name.data) : 0;

		if (width > least && width <= most)
			least = width;
	}
	return least;
}

static void add_line_count(struct bytes *out, char sign, size_t count, bool followed)
{
	if (count == 0)
		return;
	bytes_add(out, &sign, 1);
	words_number(out, count);
	bytes_add_text(out, followed ? " " : "");
}

static void print_cut(FILE *out, const char *text, size_t room)
{
	if (columns_width(text) <= room)
		fputs(text, out);
	else
		fprintf(out, "%.*s%.*s", (int)columns_fit(text, minus(room, 3)), text,
			(int)smaller(room, 3), "...");
}

/* A name gives way to the detail only down to a part of the line; then the detail is cut. */
static void print_columns(const struct printer *printer, const struct grid_line *line, size_t room,
			  size_t column)
{
	AUTO(bytes) struct bytes name = {0}, added = {0}, removed = {0};
	const struct detail *detail = &line->detail;
	const char *facts = bytes_text(&detail->facts);

	add_line_count(&added, '+', detail->added, detail->removed || *facts);
	add_line_count(&removed, '-', detail->removed, *facts);

	size_t counts = added.size + removed.size, needed = counts + columns_width(facts);
	size_t name_room = minus(room, needed ? needed + GAP : 0);
	size_t name_least = room * 2 / 3 > NAME_LEAST ? room * 2 / 3 : smaller(room, NAME_LEAST);

	columns_add_elided(&name, line->name.data, name_room > name_least ? name_room : name_least);
	text_style_print(printer->out, printer->color, line->text_style, bytes_text(&name));
	if (needed == 0)
		return;

	size_t used = columns_width(bytes_text(&name));
	size_t padding = minus(smaller(column, name_room), used) + GAP;

	fprintf(printer->out, "%*s", (int)padding, "");
	text_style_print(printer->out, printer->color, TEXT_STYLE_ADDED, bytes_text(&added));
	text_style_print(printer->out, printer->color, TEXT_STYLE_REMOVED, bytes_text(&removed));
	print_cut(printer->out, facts, minus(room, used + padding + counts));
}

static enum text_style text_style_of_letter(char letter)
{
	if (letter == 'A' || letter == 'D')
		return letter == 'A' ? TEXT_STYLE_ADDED : TEXT_STYLE_REMOVED;
	return letter == ' ' ? TEXT_STYLE_PLAIN : TEXT_STYLE_NOTE;
}

static void print_line(const struct printer *printer, const struct grid_line *line)
{
	fputs(line->kind == GRID_HEADING ? "" : "  ", printer->out);
	if (line->kind == GRID_ENTRY) {
		text_style_print(printer->out, printer->color, text_style_of_letter(line->letter),
				 (char[]){line->letter, '\0'});
		fputs("  ", printer->out);
		print_columns(printer, line, minus(printer->width, INDENT), printer->name_column);
	} else if (line->kind == GRID_REF) {
		print_columns(printer, line, minus(printer->width, GAP), printer->ref_column);
	} else {
		text_style_print(printer->out, printer->color, line->text_style, line->name.data);
	}
	fputc('\n', printer->out);
}

void grid_print(const struct grid *grid, FILE *out, size_t width, bool color)
{
	struct printer printer = {
		.out = out,
		.color = color,
		.width = width ? width : UNLIMITED_WIDTH,
		.name_column = widest_name(grid, GRID_ENTRY, NAME_COLUMN_LEAST, NAME_COLUMN_MOST),
		.ref_column = widest_name(grid, GRID_REF, 0, NAME_COLUMN_LEAST),
	};

	ARRAY_EACH(line, grid)
		print_line(&printer, line);
}

void grid_cleanup(struct grid *grid)
{
	ARRAY_EACH(line, grid) {
		bytes_cleanup(&line->name);
		detail_cleanup(&line->detail);
	}
	free(grid->items);
	*grid = (struct grid){0};
}
