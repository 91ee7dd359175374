#include "config/secrets/scan.h"

#include <strings.h>

#include "config/secrets/extent.h"

bool scan_is_word(const char *at, const char *word)
{
	const char *rest = at ? text_after(at, word) : NULL;

	return rest && !is_one_of(*rest, WORD);
}

const char *scan_add(struct scan *scan, const char *start, const char *end, const char *name,
		     const char *substitute)
{
	*ARRAY_PUSH(scan->found) = (struct secret){.start = (size_t)(start - scan->text),
						   .end = (size_t)(end - scan->text),
						   .name = text_copy(name),
						   .substitute = text_copy(substitute)};
	return end;
}

const char *scan_find_login_end(const char *scheme, const char *authority)
{
	const char *sign = memrchr(authority, '@', strcspn(authority, "/?#\"'`<>\r\n" SPACES));

	if (!sign)
		return NULL;

	const char *colon = memchr(authority, ':', (size_t)(sign - authority));
	const char *hidden = colon ? colon + 1 : authority;

	if (!colon && strncasecmp(scheme, "http", strlen("http")) != 0)
		return NULL;
	return hidden[0] == '$' && is_one_of(hidden[1], "{(_" LETTERS) ? NULL : sign + 1;
}
