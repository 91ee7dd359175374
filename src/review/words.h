/* Numbers as people read them. Each function adds to out. */
#pragma once

#include "base/text.h"

/* "8,412" */
void words_number(struct bytes *out, uint64_t number);
/* "1 file", "8,412 files", "2 directories" */
void words_count(struct bytes *out, uint64_t count, const char *noun);
/* "512 B", "1.5 kB", "96 MB" */
void words_size(struct bytes *out, uint64_t size);
/* "3s", "41m", "2h 5m" */
void words_duration(struct bytes *out, int64_t nanoseconds);
/* The words of text, with one space between them and before them if out is not empty. */
void words_on_one_line(struct bytes *out, const char *text);
/* ", " unless out is empty. */
void words_comma(struct bytes *out);
