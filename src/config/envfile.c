/*
 * Shells, Docker and the dotenv libraries each read these files a little differently. What would
 * give one of them another secret than its author meant, such as a bare $NAME, is an error here.
 */
#include "config/envfile.h"

#include <ctype.h>
#include <string.h>

#include "base/fs/fs.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/lines.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

enum {
	ENVFILE_LIMIT = 1 << 20,
	VARIABLES_MOST = 4096,
	VARIABLE_LONGEST = (128 << 10) - 1 /* the kernel's MAX_ARG_STRLEN */
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static int check_dollar(const char *at, struct error *err)
{
	if (*at != '$' || !at[1] || !(isalpha((unsigned char)at[1]) || strchr("_{(", at[1])))
		return 0;
	(void)error_set(err, "variables and commands are not expanded here");
	return error_hint(err, "if the $ is part of the value, put that in single quotes");
}

static int read_bare(const char *text, struct bytes *out, struct error *err)
{
	AUTO(mem) char *value = lines_bare_value(text, "#");

	if (lines_has_curly_quote(value))
		return error_set(err, "the quotes are curly ones; use \" or '");
	for (const char *at = value; *at; at++)
		if (check_dollar(at, err) < 0)
			return -1;

	AUTO(mem) char *home = text_after(value, "~/") ? expand_home() : NULL;
	AUTO(mem) char *expanded = expand_tilde(home, value);

	bytes_add_text(out, expanded);
	return 0;
}

/* Adds the character at *at, or what the escape there stands for, and moves past it. */
static int read_escapable(const char **at, struct bytes *out, struct error *err)
{
	static const char escapes[] = "nrt\"\\$`", meanings[] = "\n\r\t\"\\$`";
	const char *escape = **at == '\\' && (*at)[1] ? strchr(escapes, (*at)[1]) : NULL;

	if (check_dollar(*at, err) < 0)
		return -1;
	bytes_add(out, escape ? &meanings[escape - escapes] : *at, 1);
	*at += escape ? 2 : 1;
	return 0;
}

/* The value may go on over further lines, as a private key does. */
static int read_quoted(struct lines *lines, const char *at, struct bytes *out, struct error *err)
{
	const char quote = *at++;

	while (*at != quote) {
		if (!*at) {
			int found = lines_next(lines, err);

			if (found <= 0)
				return found ? -1 : error_set(err, "the quote is never closed");
			bytes_add_text(out, "\n");
			at = bytes_text(&lines->line);
		} else if (quote == '\'') {
			bytes_add(out, at++, 1);
		} else if (read_escapable(&at, out, err) < 0) {
			return -1;
		}
	}
	if (strchr("#", *skip_blanks(at + 1)))
		return 0;
	return error_set(err, "the quotes must enclose the whole value");
}

static const char *skip_export(const char *line)
{
	const char *rest = text_after(line, "export");

	return rest && skip_blanks(rest) > rest && *skip_blanks(rest) != '=' ? skip_blanks(rest)
									     : line;
}

/* Leaves out empty for a blank line or a comment. */
static int read_variable(struct lines *lines, struct bytes *out, struct error *err)
{
	lines_plain_blanks(lines, "=");

	const char *name = skip_export(skip_blanks(bytes_text(&lines->line)));
	size_t length = strspn(name, NAME_CHARACTERS);
	const char *equals = skip_blanks(name + length);

	if (strchr("#;", *name))
		return 0;
	if (length == 0 || strchr("0123456789.-", *name) || *equals != '=')
		return error_set(err, "expected NAME=VALUE");
	bytes_add(out, name, length);
	bytes_add_text(out, "=");

	const char *value = skip_blanks(equals + 1);

	if (*value == '"' || *value == '\'' ? read_quoted(lines, value, out, err) < 0
					    : read_bare(equals + 1, out, err) < 0)
		return -1;
	return out->size > VARIABLE_LONGEST
		       ? error_set(err, "the kernel takes no variable of 128 KiB or more")
		       : 0;
}

int envfile_parse(const char *file, const char *text, size_t size, struct setting_list *list,
		  struct error *err)
{
	AUTO(lines) struct lines lines = LINES_OF(text, size);

	for (int found; (found = lines_next(&lines, err)) != 0;) {
		AUTO(mem) char *origin = text_format("%s:%u", file, lines.number);
		AUTO(bytes) struct bytes variable = {0};

		if (found < 0 || read_variable(&lines, &variable, err) < 0)
			return error_prefix(err, "%s", origin);
		if (variable.size > 0)
			setting_list_add(list, "env", variable.data, origin);
		if (list->count > VARIABLES_MOST)
			return error_set(err, "%s: more than %d variables", origin, VARIABLES_MOST);
	}
	return 0;
}

int envfile_read(const char *path, bool may_wait, struct setting_list *list, struct error *err)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC | (may_wait ? 0 : O_NONBLOCK));
	AUTO(bytes) struct bytes text = {0};
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "cannot read the env file %s", path);
	if (!may_wait && !S_ISREG(status.st_mode))
		return error_set(err, "the env file %s is not a regular file", path);
	if (fd_read_all(fd, ENVFILE_LIMIT, &text) < 0)
		return error_errno(err, "cannot read the env file %s", path);
	if (envfile_parse(path, bytes_text(&text), text.size, list, err) < 0)
		return -1;
	return S_ISREG(status.st_mode);
}
