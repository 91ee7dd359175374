#include "config/gitconfig.h"

#include <string.h>
#include <strings.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "config/expand.h"

enum {
	GITCONFIG_LIMIT = 1 << 20,
	MOST_REFERENCES = 64
};

static const struct {
	const char *section, *key;
	bool is_config;
} references[] = {
	{"include", "path", true},	 {"includeIf", "path", true},
	{"core", "excludesFile", false}, {"core", "attributesFile", false},
	{"commit", "template", false},
};

/* What follows word in text, if text starts with that whole word in any case. */
static const char *after_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	text += strspn(text, " \t");
	if (strncasecmp(text, word, length) != 0 || !strchr(" \t=]\".", text[length]))
		return NULL;
	return text + length + strspn(text + length, " \t");
}

static char *read_value(const char *text)
{
	AUTO(bytes) struct bytes value = {0};
	bool quoted = false;
	size_t kept = 0;

	for (text += strspn(text, " \t"); *text && (quoted || !strchr("#;", *text)); text++) {
		if (*text == '"') {
			quoted = !quoted;
			continue;
		}
		if (*text == '\\' && text[1])
			text++;
		bytes_add(&value, text, 1);
		if (quoted || !strchr(" \t\r", *text))
			kept = value.size;
	}
	return text_copy_n(bytes_text(&value), kept);
}

static void find_values(const struct bytes *content, const char *section, const char *key,
			struct strings *values)
{
	AUTO(mem) char *copy = text_copy(bytes_text(content));
	bool inside = false;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		line += text_after(line, "\xef\xbb\xbf") ? 3 : 0;
		line += strspn(line, " \t");
		if (*line == '[') {
			const char *quote = strchr(line, '"');

			inside = after_word(line + 1, section);
			quote = quote && quote < strchrnul(line, ']') ? strchr(quote + 1, '"')
								      : NULL;
			line = strchrnul(quote ? quote : line, ']');
			line += *line == ']';
		}

		const char *after = inside ? after_word(line, key) : NULL;

		if (after && *after == '=')
			strings_take(values, read_value(after + 1));
	}
}

static int read_config(const char *file, struct bytes *content)
{
	AUTO(mem) char *real = realpath(file, NULL);

	return could_read(real ? fs_read(AT_FDCWD, real, GITCONFIG_LIMIT, content) : -1,
			  "git's config")
		       ? 0
		       : -1;
}

void gitconfig_values(const char *file, const char *section, const char *key,
		      struct strings *values)
{
	AUTO(bytes) struct bytes content = {0};

	if (read_config(file, &content) == 0)
		find_values(&content, section, key, values);
}

void gitconfig_references(const char *file, const char *home, struct strings *paths)
{
	AUTO(bytes) struct bytes content = {0};
	AUTO(mem) char *dir = path_parent(file);

	if (read_config(file, &content) < 0)
		return;
	for (size_t i = 0; i < LENGTH(references); i++) {
		AUTO(strings) struct strings values = {0};

		find_values(&content, references[i].section, references[i].key, &values);
		ARRAY_EACH(value, &values) {
			AUTO(mem) char *written = expand_tilde(home, *value);
			AUTO(mem) char *path = path_absolute(dir, written);

			if (strings_contain(paths, path) || paths->count >= MOST_REFERENCES)
				continue;
			strings_add(paths, path);
			if (references[i].is_config)
				gitconfig_references(path, home, paths);
		}
	}
}
