/* Splits a text file into lines, whichever editor saved it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define BLANKS " \t"

struct lines {
	const char *next, *end;
	unsigned number;
	struct bytes line; /* the current one, without its ending */
};

#define LINES_OF(text, size) ((struct lines){.next = (text), .end = (text) + (size)})

/* Gives 1 with the next line, 0 at the end, or -1 if it is not text. */
MUST_CHECK int lines_next(struct lines *lines, struct error *err);
/* Turns no-break spaces into blanks, up to the value that follows one of separators. */
void lines_plain_blanks(struct lines *lines, const char *separators);
/* An unquoted value, trimmed. It ends where one of comment_signs follows a blank. */
char *lines_bare_value(const char *text, const char *comment_signs)
	__attribute__((returns_nonnull));
/* Whether text starts with a quote that a word processor curled. */
bool lines_has_curly_quote(const char *text);
void lines_cleanup(struct lines *lines);
