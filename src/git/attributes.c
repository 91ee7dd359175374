#include "git/attributes.h"

#include <string.h>

#include "git/run.h"

void attributes_find(const char *tree, const struct bytes *names, const char *const *attributes,
		     struct strings *found)
{
	AUTO(strings) struct strings argv = {0};
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {.work_tree = tree, .input = names, .out = &out};
	size_t at = 0;

	strings_add_all(&argv, GIT("check-attr", "-z", "--stdin"));
	strings_add_all(&argv, attributes);
	if (names->size == 0 || git_ask(&call, (const char *const *)argv.items) != 0)
		return;
	/* It prints "NAME\0ATTRIBUTE\0VALUE\0". */
	for (const char *name, *value; (name = bytes_next(&out, &at, '\0')) &&
				       bytes_next(&out, &at, '\0') &&
				       (value = bytes_next(&out, &at, '\0'));)
		if (!text_equal(value, "unspecified") && !text_equal(value, "unset"))
			strings_take(found, text_format("%s%c%s", name, '\0', value));
}

const char *attributes_value(const char *entry)
{
	return entry + strlen(entry) + 1;
}
