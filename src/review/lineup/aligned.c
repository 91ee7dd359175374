#include "review/lineup/aligned.h"

#include <sys/param.h>

#include "review/columns.h"
#include "review/style.h"

enum {
	GAP = 2,
	LEAST_FIRST = 12
};

static size_t width_of(const struct aligned *table, size_t column)
{
	size_t width = 0;

	if (!*table->cells.items[column])
		return 0;
	for (size_t i = column; i < table->cells.count; i += table->columns)
		width = MAX(width, columns_width(table->cells.items[i]));
	return width;
}

size_t aligned_width_from(const struct aligned *table, size_t first)
{
	size_t sum = 0;

	for (size_t column = first; column < table->columns; column++) {
		size_t width = width_of(table, column);

		sum += width > 0 ? GAP + width : 0;
	}
	return sum;
}

static void add_row(struct bytes *line, char *const *cells, const size_t *widths, size_t count)
{
	for (size_t column = 0; column < count; column++) {
		size_t start = line->size;

		if (widths[column] == 0)
			continue;
		columns_add_elided(line, cells[column], widths[column]);

		size_t used = columns_width(bytes_text(line) + start);

		bytes_printf(line, "%*s", (int)(widths[column] + GAP - used), "");
	}
	while (line->size > 0 && line->data[line->size - 1] == ' ')
		bytes_truncate(line, line->size - 1);
}

void aligned_print(const struct aligned *table, size_t width, bool color, FILE *out)
{
	AUTO(mem) size_t *widths = mem_zeroed(table->columns, sizeof(size_t));
	size_t others = aligned_width_from(table, 1);

	for (size_t column = 0; column < table->columns; column++)
		widths[column] = width_of(table, column);
	widths[0] = MIN(widths[0], MAX(width, others + LEAST_FIRST) - others);
	for (size_t first = 0; first < table->cells.count; first += table->columns) {
		AUTO(bytes) struct bytes line = {0};

		add_row(&line, &table->cells.items[first], widths, table->columns);
		text_style_print(out, color, first ? TEXT_STYLE_PLAIN : TEXT_STYLE_HEADER,
				 bytes_text(&line));
		fputc('\n', out);
	}
}

void aligned_cleanup(struct aligned *table)
{
	strings_cleanup(&table->cells);
}
