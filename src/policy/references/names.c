#include "policy/references/names.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "config/secrets/signs.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

void names_add(struct names *names, const char *dir, const char *path, enum use use)
{
	*ARRAY_PUSH(names) = (struct name){path_absolute(dir, path), use};
}

bool names_has_shell_ending(const char *path)
{
	static const char *const endings[] = {".sh", ".bash", ".zsh", ".fish"};

	for (size_t i = 0; i < LENGTH(endings); i++)
		if (text_ends_with(path, endings[i]))
			return true;
	return false;
}

void names_cleanup(struct names *names)
{
	ARRAY_EACH(name, names)
		free(name->path);
	free(names->items);
}

static bool comes_after(const char *text, const char *at, const char *lead)
{
	size_t size = strlen(lead);

	return (size_t)(at - text) >= size && memcmp(at - size, lead, size) == 0;
}

/* "API_KEY": "${NAME}", Bearer $NAME, or bearer_token_env_var = "NAME". */
static bool is_given_to_secret(const char *text, const char *at)
{
	const char *end = at, *start;

	while (end > text && strchr("\"'\\${:= ", end[-1]))
		end--;
	for (start = end;
	     start > text && (isalnum((unsigned char)start[-1]) || strchr("_-", start[-1]));)
		start--;

	AUTO(mem) char *key = text_copy_n(start, (size_t)(end - start));

	return text_equal(key, "env_key") || signs_name_is_secret(key, NULL, 0);
}

void names_of_variables(const char *text, struct strings *variables, struct strings *secrets)
{
	static const char *const leads[] = {"$", "${", "env.", "\"", "'"};
	bool takes_them_apart = strstr(text, "} = process.env") || strstr(text, "}=process.env");

	for (const char *at = text; *(at += strcspn(at, CAPITALS));) {
		AUTO(mem) char *name = text_copy_n(at, strspn(at, CAPITALS "0123456789_"));
		const char *start = comes_after(text, at, "{env:") ? at - strlen("env:") : at;
		bool is_read = start != at || takes_them_apart;

		at += strlen(name);
		for (size_t i = 0; i < LENGTH(leads); i++)
			is_read |= comes_after(text, start, leads[i]);
		if (!is_read || !getenv(name))
			continue;
		if (!strings_contain(variables, name))
			strings_add(variables, name);
		if (!strings_contain(secrets, name) && is_given_to_secret(text, start))
			strings_add(secrets, name);
	}
}
