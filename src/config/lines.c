#include "config/lines.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* A line ends with LF, CRLF or CR. Each file of a concatenation may bring its byte order mark. */
int lines_next(struct lines *lines, struct error *err)
{
	const char *start = lines->next, *at = start;

	if (start == lines->end)
		return 0;
	while (at < lines->end && *at != '\n' && *at != '\r')
		at++;
	lines->next = at + (at < lines->end);
	if (lines->next < lines->end && at[0] == '\r' && at[1] == '\n')
		lines->next++;
	while (at - start >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
		start += 3;
	bytes_truncate(&lines->line, 0);
	bytes_add(&lines->line, start, (size_t)(at - start));
	lines->number++;
	if (strlen(lines->line.data) != lines->line.size ||
	    text_after(lines->line.data, "\xff\xfe") || text_after(lines->line.data, "\xfe\xff"))
		return error_set(err, "this is not UTF-8 text; save it as such");
	return 1;
}

/* Text copied from a web page has no-break spaces. Inside a value they may be meant. */
void lines_plain_blanks(struct lines *lines, const char *separators)
{
	bool in_key = true;

	for (char *at = lines->line.data; *at; at++) {
		if (text_after(at, NO_BREAK_SPACE))
			at[0] = at[1] = ' ';
		if (!in_key && !strchr(BLANKS, *at))
			return;
		in_key = in_key && !strchr(separators, *at);
	}
}

char *lines_bare_value(const char *text, const char *comment_signs)
{
	const char *start = NULL, *end = NULL;
	bool after_blank = false;

	while (*text && !(after_blank && strchr(comment_signs, *text))) {
		size_t length = text_after(text, NO_BREAK_SPACE) ? 2 : 1;

		after_blank = length == 2 || strchr(BLANKS, *text);
		if (!after_blank) {
			start = start ? start : text;
			end = text + 1;
		}
		text += length;
	}
	return start ? text_copy_n(start, (size_t)(end - start)) : text_copy("");
}

bool lines_has_curly_quote(const char *text)
{
	return text_after(text, "\u201c") || text_after(text, "\u201d") ||
	       text_after(text, "\u201e") || text_after(text, "\u2018") ||
	       text_after(text, "\u2019");
}

void lines_cleanup(struct lines *lines)
{
	bytes_cleanup(&lines->line);
}
