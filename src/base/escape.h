/* Makes untrusted bytes safe to show on a terminal. */
#pragma once

#include "base/text.h"

/* The length of the valid UTF-8 character at data, with its code point; 0 if there is none. */
size_t utf8_decode(const char *data, size_t size, uint32_t *point);
bool utf8_is_valid(const char *text);

/*
 * Adds data to out. Control characters (tab and newline too), bidi marks, invisible characters
 * and invalid UTF-8 become \n, \t, \r, \xNN or \u{NNNN}.
 */
void escape_add(struct bytes *out, const char *data, size_t size);
char *escape_text(const char *text) __attribute__((returns_nonnull));
/* The text of which escape_text gives this. */
char *escape_undo(const char *shown) __attribute__((returns_nonnull));
/* One word for a command line that the user may paste. */
char *escape_shell(const char *text) __attribute__((returns_nonnull));

/* escape_text of a path, with ~ for the home. */
char *escape_path(const char *home, const char *path) __attribute__((returns_nonnull));
