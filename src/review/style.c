#include "review/style.h"

void tone_print(FILE *out, bool color, enum tone tone, const char *text)
{
	static const char *const codes[TONE_COUNT] = {
		[TONE_HEADER] = "1", [TONE_NOTE] = "33",  [TONE_WARNING] = "1;31",
		[TONE_HUNK] = "36",  [TONE_ADDED] = "32", [TONE_REMOVED] = "31",
	};

	if (color && codes[tone] && *text)
		fprintf(out, "\033[%sm%s\033[m", codes[tone], text);
	else
		fputs(text, out);
}
