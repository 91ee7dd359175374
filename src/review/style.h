/* What a piece of text means, which each kind of output turns into its own colours. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum text_style {
	TEXT_STYLE_PLAIN,
	TEXT_STYLE_HEADER,
	TEXT_STYLE_NOTE,
	TEXT_STYLE_WARNING,
	TEXT_STYLE_HUNK,
	TEXT_STYLE_ADDED,
	TEXT_STYLE_REMOVED,
	TEXT_STYLE_ADDED_WORDS, /* what is new within an added line */
	TEXT_STYLE_REMOVED_WORDS,
	TEXT_STYLE_REMARK, /* the user's own note */
	TEXT_STYLE_FAINT,
	TEXT_STYLE_COUNT
};

/* A part of a text, in bytes, that has a style of its own. */
struct text_span {
	size_t from, to;
	enum text_style text_style;
};

void text_style_print(FILE *out, bool color, enum text_style text_style, const char *text);
