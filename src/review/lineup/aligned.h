/* Rows of cells, printed in aligned columns. */
#pragma once

#include <stdio.h>

#include "base/text.h"

struct aligned {
	size_t columns;
	struct strings cells; /* escaped, row by row; the first row is the heading */
};

/* The width of all columns from first on, with the gap before each. */
size_t aligned_width_from(const struct aligned *table, size_t first);
/* The first column is elided so that the rows fit width. A column without a heading is left out. */
void aligned_print(const struct aligned *table, size_t width, bool color, FILE *out);
void aligned_cleanup(struct aligned *table);
