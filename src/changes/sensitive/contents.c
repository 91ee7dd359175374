/* Files of which only some lines or keys run anything. Each reader adds the part that may. */
#include <ctype.h>
#include <fnmatch.h>
#include <jansson.h>
#include <regex.h>
#include <string.h>

#include "changes/sensitive/verdict.h"

/* In codex's config.toml, as it writes them. Trust in a folder lets that folder's hooks run. */
static const struct {
	const char *table, *line;
} inert_in_codex[] = {
	{"[tui]", "^screen_reader_detection_done = true$"},
	{"[tui.model_availability_nux]", "^\"?[-._[:alnum:]]+\"? = [0-9]+$"},
};

/* Variables that load code, choose programs, or send an agent and its keys elsewhere. */
static const char *const steering_variables[] = {"*_OPTIONS",
						 "*_OPTS",
						 "*PAGER",
						 "*PATH",
						 "*_PROXY",
						 "ANTHROPIC_BASE_URL",
						 "BASH*",
						 "BROWSER",
						 "BUN_*",
						 "CLAUDE_*",
						 "CODEX_*",
						 "EDITOR",
						 "ENV",
						 "GEMINI_CLI_*",
						 "GEMINI_SANDBOX*",
						 "GEMINI_SYSTEM_MD",
						 "GIT_*",
						 "GOOGLE_*_BASE_URL",
						 "HOME",
						 "LD_*",
						 "LESS*",
						 "NODE_EXTRA_CA_CERTS",
						 "NODE_TLS_*",
						 "NPM_CONFIG_*",
						 "OPENAI_BASE_URL",
						 "OPENCODE_*",
						 "PERL5*",
						 "PROMPT_COMMAND",
						 "PS4",
						 "PYTHONHOME",
						 "PYTHONSTARTUP",
						 "RUBY*",
						 "SHELL*",
						 "SSH_ASKPASS",
						 "VISUAL",
						 "XDG_*",
						 "ZDOTDIR"};

static bool fits(const char *pattern, const char *line)
{
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool does = regexec(&regex, line, 0, NULL, 0) == 0;

	regfree(&regex);
	return does;
}

static bool is_bookkeeping(const char *table, const char *line)
{
	for (size_t i = 0; i < LENGTH(inert_in_codex); i++)
		if (text_equal(table, inert_in_codex[i].table) &&
		    (line == table || fits(inert_in_codex[i].line, line)))
			return true;
	return !*line;
}

static bool opens_or_closes(const char *line, const char *quotes)
{
	const char *at = strstr(line, quotes);

	return at && !strstr(at + strlen(quotes), quotes);
}

static void read_codex_config(char *text, struct bytes *significant)
{
	const char *table = "", *named = table;
	bool in_string = false;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!in_string && line[strspn(line, " \t")] == '[')
			table = line;
		if (in_string || !is_bookkeeping(table, line)) {
			bytes_printf(significant, "%s\n%s\n", named == table ? "" : table, line);
			named = table;
		}
		in_string ^= opens_or_closes(line, "\"\"\"") || opens_or_closes(line, "\'\'\'");
	}
}

/* DATABASE_PATH and its like are the project's own, and ENV=production names no file. */
static bool steers(const char *name, const char *value)
{
	if (text_ends_with(name, "_PATH") && !text_equal(name, "NODE_PATH") &&
	    !text_after(name, "LD_") && !text_after(name, "GIT_"))
		return false;
	if (text_equal(name, "ENV") && !strpbrk(value, "/.$`"))
		return false;
	for (size_t i = 0; i < LENGTH(steering_variables); i++)
		if (fnmatch(steering_variables[i], name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* A value may go on over several lines, and a shell that reads the file runs its substitutions. */
static void read_env_file(char *text, struct bytes *significant)
{
	bool is_steering = false;

	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
		size_t end = strcspn(line, "=:"), start = end;

		while (start > 0 && isspace((unsigned char)line[start - 1]))
			start--;

		size_t name_end = start;

		while (start > 0 &&
		       (isalnum((unsigned char)line[start - 1]) || line[start - 1] == '_'))
			start--;

		AUTO(mem) char *name = text_copy_n(line + start, name_end - start);

		if (!*line || line[strspn(line, " \t")] == '#')
			continue;
		if (line[end])
			is_steering = steers(name, line + end);
		if (is_steering || strstr(line, "$(") || strchr(line, '`'))
			bytes_add_field(significant, line);
	}
}

/* "hg clone" writes its source there, and comments. */
static void read_hg_config(char *text, struct bytes *significant)
{
	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
		if (*line && *line != '#' && !text_equal(line, "[ui]"))
			bytes_add_field(significant, line);
}

static bool is_of_new_hg_clone(const struct bytes *before, const struct bytes *after)
{
	const char *line = bytes_text(after), *second = line + strlen("[paths]") + 1;

	return before->size == 0 && text_equal(line, "[paths]") &&
	       text_after(second, "default = ") &&
	       (size_t)(second - line) + strlen(second) + 1 == after->size;
}

/* Gives false if it is no JSON. */
static bool read_package_hooks(const struct bytes *text, struct bytes *significant)
{
	static const char *const keys[] = {"husky", "lint-staged", "nano-staged"};
	json_auto_t *package = json_loadb(bytes_text(text), text->size, 0, NULL);

	for (size_t i = 0; i < LENGTH(keys); i++) {
		AUTO(mem)
		char *value = json_dumps(json_object_get(package, keys[i]), JSON_ENCODE_ANY);

		bytes_add_field(significant, value ? value : "");
	}
	return package || text->size == 0;
}

/* Gives false if it cannot tell. */
static bool read_significant(enum content_test test, const struct bytes *content,
			     struct bytes *significant)
{
	AUTO(mem) char *text = text_copy(bytes_text(content));

	if (strlen(text) != content->size)
		return false;
	if (test == TEST_PACKAGE_HOOKS)
		return read_package_hooks(content, significant);
	if (test == TEST_CODEX_CONFIG)
		read_codex_config(text, significant);
	else if (test == TEST_ENV_FILE)
		read_env_file(text, significant);
	else
		read_hg_config(text, significant);
	return true;
}

bool content_test_finds(enum content_test test, const struct bytes *before,
			const struct bytes *after)
{
	AUTO(bytes) struct bytes old = {0};
	AUTO(bytes) struct bytes new = {0};

	if (!read_significant(test, before, &old) || !read_significant(test, after, &new))
		return true;
	if (test == TEST_HG_CONFIG && is_of_new_hg_clone(before, &new))
		return false;
	/* A variable that is no longer set runs nothing. */
	return !bytes_equal(&old, &new) && !(test == TEST_ENV_FILE && new.size == 0);
}
