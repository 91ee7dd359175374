/* What a piece of text means, which each kind of output turns into its own colours. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum tone {
	TONE_PLAIN,
	TONE_HEADER,
	TONE_NOTE,
	TONE_WARNING,
	TONE_HUNK,
	TONE_ADDED,
	TONE_REMOVED,
	TONE_COUNT
};

void tone_print(FILE *out, bool color, enum tone tone, const char *text);
