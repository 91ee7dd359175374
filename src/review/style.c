#include "review/style.h"

void text_style_print(FILE *out, bool color, enum text_style text_style, const char *text)
{
	static const char *const codes[TEXT_STYLE_COUNT] = {
		[TEXT_STYLE_HEADER] = "1",	   [TEXT_STYLE_NOTE] = "33",
		[TEXT_STYLE_WARNING] = "1;31",	   [TEXT_STYLE_HUNK] = "36",
		[TEXT_STYLE_ADDED] = "32",	   [TEXT_STYLE_REMOVED] = "31",
		[TEXT_STYLE_ADDED_WORDS] = "7;32", [TEXT_STYLE_REMOVED_WORDS] = "7;31",
		[TEXT_STYLE_REMARK] = "1;35",	   [TEXT_STYLE_FAINT] = "2",
	};

	if (color && codes[text_style] && *text)
		fprintf(out, "\033[%sm%s\033[m", codes[text_style], text);
	else
		fputs(text, out);
}
