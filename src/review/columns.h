/* Fits text to a terminal's columns. All text here is escaped already, and so valid UTF-8. */
#pragma once

#include "base/text.h"

size_t columns_width(const char *text);
/* The number of bytes at the start of text that fit into width. */
size_t columns_fit(const char *text, size_t width);
/* Adds text, with "..." for its middle if it is wider than width. */
void columns_add_elided(struct bytes *out, const char *text, size_t width);
/* Adds one raw line of a file, escaped, with its tabs turned into spaces. */
void columns_add_content(struct bytes *out, const char *data, size_t size);
