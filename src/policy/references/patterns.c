#include "policy/references/patterns.h"

#include <glob.h>
#include <string.h>

#include "base/environment.h"
#include "base/path.h"

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define WORD_ENDS " \t\r\n;&|()<>"

enum {
	PATTERN_LIMIT = 4096,
	MOST_BRACES = 6, /* each multiplies the names */
};

static void add_literal(struct bytes *pattern, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (strchr("*?[]{},\\", text[i]))
			bytes_add_text(pattern, "\\");
		bytes_add(pattern, &text[i], 1);
	}
}

static void add_unknown(struct bytes *pattern)
{
	bytes_add(pattern, &(char){PATTERN_UNKNOWN}, 1);
}

/* A script may look beside the link by which it was called, or beside itself. */
static void add_own_place(struct bytes *pattern, const struct naming *naming, bool is_dir)
{
	const char *const paths[] = {naming->path, naming->real_path};

	for (size_t i = 0; i < LENGTH(paths); i++) {
		AUTO(mem) char *place = is_dir ? path_parent(paths[i]) : text_copy(paths[i]);

		bytes_add_text(pattern, i == 0 ? "{" : ",");
		add_literal(pattern, place, strlen(place));
	}
	bytes_add_text(pattern, "}");
}

/* at is just inside the bracket. Gives the place of its partner, or of the end of the line. */
static const char *find_closing(const char *at, char opening, char closing)
{
	for (int depth = 1; *at && *at != '\n'; at++) {
		depth += (*at == opening) - (*at == closing);
		if (depth == 0)
			break;
	}
	return at;
}

/* Of all commands, only $(cd "$(dirname "$0")/.." && pwd) and its like are understood. */
static void add_output(const char *command, const struct naming *naming, struct bytes *pattern)
{
	if (!strstr(command, "dirname")) {
		add_unknown(pattern);
		return;
	}
	add_own_place(pattern, naming, true);
	for (const char *up = command; (up = strstr(up, "/..")); up++)
		bytes_add_text(pattern, "/..");
}

static bool add_variable(const char *name, const struct naming *naming, struct bytes *pattern)
{
	const char *assigned = environment_get(naming->variables, name);
	const char *value = text_equal(name, "HOME") ? naming->home : getenv(name);

	if (pattern->size > PATTERN_LIMIT)
		add_unknown(pattern);
	else if (text_equal(name, "0"))
		add_own_place(pattern, naming, false);
	else if (assigned)
		bytes_add_text(pattern, assigned);
	else if (value && *value)
		add_literal(pattern, value, strlen(value));
	else
		return false;
	return true;
}

/* What stands between ${ and }. */
// NOLINTNEXTLINE(misc-no-recursion): the text gets shorter, and has a limit
static void add_braced(const char *text, const struct naming *naming, struct bytes *pattern)
{
	AUTO(mem) char *name = text_copy_n(text, strspn(text, IDENTIFIER));
	const char *rest = text + strlen(name), *sign = rest + (*rest == ':');
	bool is_own_name =
		text_equal(name, "0") || text_equal(name, "BASH_SOURCE") || strstr(text, "(%):-%");
	bool has_default = *sign == '-' || *sign == '=';

	if (is_own_name)
		add_own_place(pattern, naming, strstr(rest, "%/") || strstr(rest, ":h"));
	else if ((!*rest || has_default) && add_variable(name, naming, pattern))
		return;
	else if (has_default && strlen(sign) < PATTERN_LIMIT)
		pattern_expand(sign + 1, naming, pattern);
	else
		add_unknown(pattern);
}

/* at is at a $ or a backquote. */
// NOLINTNEXTLINE(misc-no-recursion)
static const char *read_expansion(const char *at, const struct naming *naming,
				  struct bytes *pattern)
{
	bool is_command = *at == '`' || at[1] == '(';

	if (!is_command && at[1] != '{') {
		AUTO(mem) char *name = text_copy_n(at + 1, strspn(at + 1, IDENTIFIER));

		if (!add_variable(name, naming, pattern))
			add_unknown(pattern);
		return at + 1 + strlen(name);
	}

	const char *start = *at == '`' ? at + 1 : at + 2;
	const char *end = *at == '`' ? start + strcspn(start, "`\n")
				     : find_closing(start, at[1], is_command ? ')' : '}');
	AUTO(mem) char *inner = text_copy_n(start, (size_t)(end - start));

	if (is_command)
		add_output(inner, naming, pattern);
	else
		add_braced(inner, naming, pattern);
	return *end && *end != '\n' ? end + 1 : end;
}

/* Up to the first of ends. */
// NOLINTNEXTLINE(misc-no-recursion)
static const char *read_quoted(const char *at, const char *ends, const struct naming *naming,
			       struct bytes *pattern)
{
	while (*at && !strchr(ends, *at)) {
		if (*at == '$' || *at == '`') {
			at = read_expansion(at, naming, pattern);
			continue;
		}
		if (*at == '\\' && at[1] && strchr("$`\"\\", at[1]))
			at++;
		add_literal(pattern, at++, 1);
	}
	return at;
}

static const char *read_tilde(const char *at, const struct naming *naming, struct bytes *pattern)
{
	if (!text_after(at, "~/"))
		return at;
	add_literal(pattern, naming->home, strlen(naming->home));
	return at + 1;
}

// NOLINTNEXTLINE(misc-no-recursion)
void pattern_expand(const char *text, const struct naming *naming, struct bytes *pattern)
{
	read_quoted(read_tilde(text, naming, pattern), "", naming, pattern);
}

/* A quote ends with its line, so that an apostrophe in a here-document hides nothing after it. */
const char *pattern_read_word(const char *at, const struct naming *naming, struct bytes *pattern)
{
	at = read_tilde(at, naming, pattern);
	while (*at && !strchr(WORD_ENDS, *at)) {
		if (*at == '$' || *at == '`') {
			at = read_expansion(at, naming, pattern);
		} else if (*at == '"') {
			at = read_quoted(at + 1, "\"\n", naming, pattern);
			at += *at == '"';
		} else if (*at == '\'') {
			size_t size = strcspn(at + 1, "'\n");

			add_literal(pattern, at + 1, size);
			at += size + 1;
			at += *at == '\'';
		} else if (*at == '\\' && at[1]) {
			add_literal(pattern, at + 1, at[1] != '\n');
			at += 2;
		} else {
			bytes_add(pattern, at, 1);
			at = *at == '=' ? read_tilde(at + 1, naming, pattern) : at + 1;
		}
	}
	if (pattern->size > PATTERN_LIMIT) {
		bytes_truncate(pattern, 0);
		add_unknown(pattern);
	}
	return at;
}

static size_t count_unescaped(const char *pattern, const char *letters)
{
	size_t count = 0;

	for (const char *at = pattern; *at; at += *at == '\\' && at[1] ? 2 : 1)
		count += strchr(letters, *at) != NULL;
	return count;
}

void pattern_match(const char *pattern, bool with_wildcards, struct strings *paths)
{
	glob_t found;

	if (pattern[strspn(pattern, "{")] != '/' || strchr(pattern, PATTERN_UNKNOWN) ||
	    count_unescaped(pattern, "{") > MOST_BRACES ||
	    (!with_wildcards && count_unescaped(pattern, "*?[") > 0))
		return;
	if (glob(pattern, GLOB_BRACE, NULL, &found) == GLOB_NOSPACE)
		mem_exhausted();
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (*found.gl_pathv[i] == '/')
			strings_add(paths, found.gl_pathv[i]);
	globfree(&found);
}
