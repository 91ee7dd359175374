#include "policy/references/kinds.h"

#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "config/secrets/signs.h"
#include "config/values.h"

static const struct {
	const char *endings;
	enum file_kind kind;
} by_ending[] = {
	{"sh|bash|zsh|fish", KIND_SHELL},
	{"js|mjs|cjs|ts|mts", KIND_JAVASCRIPT},
	{"py", KIND_PYTHON},
	{"rb|pl|lua|php|awk|jq", KIND_OTHER_CODE},
	{"jar", KIND_BINARY},
	{"json|jsonc|toml", KIND_SETTINGS},
	{"md|mdx|markdown", KIND_INSTRUCTIONS},
};

static const struct {
	const char *word; /* in a "#!" line */
	enum file_kind kind;
} by_interpreter[] = {
	{"python", KIND_PYTHON},  {"uv run", KIND_PYTHON},   {"node", KIND_JAVASCRIPT},
	{"bun", KIND_JAVASCRIPT}, {"deno", KIND_JAVASCRIPT}, {"sh", KIND_SHELL},
};

static enum file_kind kind_by_itself(const char *path, const char *text)
{
	const char *dot = strrchr(path_name(path), '.');
	AUTO(mem) char *line = text_copy_n(text, strcspn(text, "\n"));

	if (text_after(text, "\177ELF"))
		return KIND_BINARY;
	for (size_t i = 0; dot && i < LENGTH(by_ending); i++)
		if (value_is_among(dot + 1, by_ending[i].endings))
			return by_ending[i].kind;
	if (!text_after(line, "#!"))
		return KIND_DATA;
	for (size_t i = 0; i < LENGTH(by_interpreter); i++)
		if (strstr(line, by_interpreter[i].word))
			return by_interpreter[i].kind;
	return KIND_OTHER_CODE;
}

enum file_kind kind_of_named(const char *path, mode_t mode, const char *text, enum use use)
{
	enum file_kind kind = kind_by_itself(path, text);
	bool is_code = kind != KIND_DATA && kind != KIND_SETTINGS && kind != KIND_INSTRUCTIONS;

	if (use == USE_SOURCED || (use == USE_RUN && kind == KIND_DATA && (mode & S_IXUSR)))
		return KIND_SHELL;
	if (use == USE_READ)
		return kind == KIND_INSTRUCTIONS ? kind : KIND_DATA;
	if (use == USE_IMPORTED && kind == KIND_SETTINGS)
		return KIND_OTHER_CODE;
	return is_code ? kind : KIND_DATA;
}

enum file_kind kind_of_followed(const char *path, const char *text)
{
	enum file_kind kind = kind_by_itself(path, text);

	return kind == KIND_DATA ? KIND_SHELL : kind;
}

/* As ~/.secrets, api_keys.sh or ~/.env. A script that is run may well be named block-secrets. */
static bool is_made_for_secrets(const char *path, enum use use)
{
	const char *name = path_name(path), *start = name + (*name == '.');
	AUTO(mem) char *stem = text_copy_n(start, strcspn(start, "."));
	AUTO(mem) char *parent = path_parent(path);

	if (use == USE_IMPORTED)
		return !strpbrk(stem, "-_") && signs_name_is_secret(stem, "", 0);
	return signs_name_is_secret(start, NULL, 0) || strstr(name, ".env") ||
	       strstr(name, "private") || signs_name_is_secret(path_name(parent), "", 0);
}

enum secret_syntax kind_syntax(enum file_kind kind, const char *path, enum use use)
{
	bool is_imported_data = use == USE_IMPORTED && text_ends_with(path, ".json") &&
				!text_equal(path_name(path), "package.json");

	if ((use == USE_SOURCED || use == USE_IMPORTED) && is_made_for_secrets(path, use))
		return SYNTAX_ALL_SECRET;
	if (use == USE_SOURCED)
		return text_ends_with(path, ".fish") ? SYNTAX_FISH : SYNTAX_SHELL;
	return is_imported_data || kind == KIND_SETTINGS ? SYNTAX_KEYS : SYNTAX_CODE;
}

void kind_find_names(enum file_kind kind, const char *text, const struct naming *naming,
		     struct names *names)
{
	if (kind == KIND_SHELL)
		names_in_shell(text, naming, names);
	else if (kind == KIND_JAVASCRIPT)
		names_in_javascript(text, naming, names);
	else if (kind == KIND_PYTHON)
		names_in_python(text, naming, names);
	else if (kind == KIND_SETTINGS)
		names_in_settings(text, naming, names);
	else if (kind == KIND_INSTRUCTIONS)
		names_in_markdown(text, naming, names);
}
