#include "config/secrets/code.h"

#include <strings.h>

#include "config/secrets/extent.h"
#include "config/secrets/signs.h"

#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define PLAIN SMALL "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_+/=.-"

enum {
	VALUE_LEAST = 6,
	TOKEN_MOST = 256, /* a longer word is encoded data, unless it has the parts of a JWT */
};

bool code_is_token(const char *text, const char *word, size_t size)
{
	bool stands_alone = word > text && is_one_of(word[-1], SPACES QUOTES "`=/") &&
			    (!word[size] || is_one_of(word[size], SPACES QUOTES "`;\r\n"));

	if (signs_is_token(word, size))
		return size <= TOKEN_MOST || memchr(word, '.', size);
	return stands_alone && size <= TOKEN_MOST / 2 && signs_has_random_run(word, size);
}

static bool has_any(const char *text, size_t size, const char *letters)
{
	for (size_t i = 0; i < size; i++)
		if (is_one_of(text[i], letters))
			return true;
	return false;
}

bool code_find_value(const char *name, const char *after, struct literal *value)
{
	const char *sign = after + is_one_of(*after, QUOTES);
	const char *dot = strrchr(name, '.');
	bool is_constant = !strpbrk(dot ? dot : name, SMALL),
	     is_bearer = text_equal(name, "Bearer");

	sign += strspn(sign, SPACES);
	bool has_sign = is_one_of(*sign, "=:");
	/* Groovy writes: password 'abc' */
	bool is_call = *after == ' ' && is_one_of(*sign, QUOTES);

	/* What stands in for a variable that is not set. */
	bool has_or = text_after(sign, "||") || text_after(sign, "??");
	bool has_comma = is_constant && *sign == ',' && is_one_of(*after, QUOTES);

	if (!is_bearer && !has_sign && !is_call && !has_or && !has_comma)
		return false;

	const char *gap = sign + (has_or ? 2 : has_sign || has_comma),
		   *start = gap + strspn(gap, SPACES);
	bool is_quoted = is_one_of(*start, QUOTES);
	bool is_shells = is_constant && *after == '=' && start == after + 1;

	if (!is_quoted && !is_shells && !is_bearer)
		return false;
	*value = (struct literal){start + is_quoted, NULL};

	size_t size = strspn(value->start, PLAIN);

	value->end = value->start + size;
	if (size < VALUE_LEAST ||
	    (is_quoted ? *value->end != *start
		       : *value->end && !is_one_of(*value->end, SPACES QUOTES ";\r\n")))
		return false;
	/* A guard lists the names of secrets: "A_TOKEN", "B_TOKEN". */
	if (has_comma && !has_any(value->start, size, SMALL))
		return false;
	/* ACCESS_TOKEN = "access_token" is a name, and so is type: "password". */
	if (strncasecmp(name, value->start, size) == 0 ||
	    (!is_constant && !has_any(value->start, size, DIGITS)))
		return false;
	return !signs_is_harmless(value->start, size) &&
	       signs_name_is_secret(name, value->start, size);
}
