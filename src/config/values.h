/* Reads the values that options take. Each gives false if text is not one. */
#pragma once

#include "base/text.h"

/* "90", "1.5s", "250ms", "1h30m", "7d", "2w": a bare number is seconds. */
bool value_duration(const char *text, int64_t *nanoseconds);
/* "4096", "500M", "1.5GiB": K, M, G and T are powers of 1024, with or without "B" or "iB". */
bool value_size(const char *text, uint64_t *bytes);
/* Digits alone. */
bool value_count(const char *text, uint64_t *count);
bool value_boolean(const char *text, bool *value);
/* The position of text, in any case, among choices such as "auto|always|never". */
bool value_choice(const char *text, const char *choices, int *index);
bool value_is_among(const char *text, const char *choices);
bool value_is_hostname(const char *text);
/* NAME, NAME=VALUE or PREFIX*. */
bool value_is_variable(const char *text);
/* The number of single-character edits between two words, for suggestions. */
size_t value_distance(const char *a, const char *b);
