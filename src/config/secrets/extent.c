#include "config/secrets/extent.h"

/* After the quote that closes the one at open; or NULL. */
static const char *skip_quoted(const char *open, bool may_go_on)
{
	for (const char *at = open + 1; *at && at - open < VALUE_LIMIT; at++) {
		if (*at == *open)
			return at + 1;
		if (*at == '\n' && !may_go_on)
			break;
		if (*at == '\\' && *open != '\'' && at[1])
			at++;
	}
	return NULL;
}

const char *extent_of_shell_word(const char *at, char outer_quote)
{
	const char *start = at;
	bool is_array = *at == '(' && !outer_quote && memchr(at, ')', strnlen(at, VALUE_LIMIT));

	for (int depth = 0; *at && *at != outer_quote;) {
		const char *next = at + 1;

		if (*at == '\n' && !(is_array && depth > 0 && at - start < VALUE_LIMIT))
			break;

		if (*at == '\\' && at[1] && !(outer_quote && is_one_of(at[1], QUOTES)))
			next = at + 2;
		else if (is_one_of(*at, QUOTES "`"))
			next = skip_quoted(at, !outer_quote);
		else if (*at == '(')
			depth++;
		else if (*at == ')' && depth > 0)
			depth--;
		else if (depth == 0 && is_one_of(*at, SPACES "\r;&|)<>\\"))
			break;
		if (!next)
			return outer_quote ? at : at + strcspn(at, "\r\n");
		at = next;
	}
	return at;
}

/* Git joins a line that ends with a backslash to the next. */
static const char *skip_line(const char *at)
{
	for (;;) {
		const char *end = at + strcspn(at, "\r\n");

		if (end == at || end[-1] != '\\' || !*end)
			return end;
		at = end + (text_after(end, "\r\n") ? 2 : 1);
	}
}

const char *extent_of_value(const char *at, bool is_gits)
{
	const char *end = NULL;

	if (is_gits)
		return skip_line(at);
	if (text_after(at, "\"\"\"") || text_after(at, "'''")) {
		end = memmem(at + 3, strnlen(at + 3, VALUE_LIMIT), at, 3);
		return end ? end + 3 : skip_line(at);
	}
	if (is_one_of(*at, QUOTES))
		end = skip_quoted(at, false);
	if (*at == '{' && (end = memchr(at, '}', strnlen(at, VALUE_LIMIT))))
		end++;
	return end ? end : skip_line(at);
}
