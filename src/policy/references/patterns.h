/*
 * Reads a word of the shell's as a pattern for glob(3). A variable that has several values, as that
 * of a for loop, becomes {a,b}.
 */
#pragma once

#include "policy/references/names.h"

/* Stands in a pattern for what only running the shell could tell. */
#define PATTERN_UNKNOWN '\1'

/* Gives the place after the word. */
const char *pattern_read_word(const char *at, const struct naming *naming, struct bytes *pattern);
/* Reads all of text as if it stood in double quotes, but for a leading ~. */
void pattern_expand(const char *text, const struct naming *naming, struct bytes *pattern);
/* Adds the absolute paths that exist. */
void pattern_match(const char *pattern, bool with_wildcards, struct strings *paths);
