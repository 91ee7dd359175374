#include "config/conf.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "config/expand.h"
#include "config/lines.h"
#include "config/options.h"

enum {
	CONF_LIMIT = 1 << 20
};

struct parser {
	const char *file;
	struct lines lines;
	char *profile, *workspace;
	struct setting_list *list;
	struct error *err;
};

static void parser_cleanup(struct parser *parser)
{
	lines_cleanup(&parser->lines);
	free(parser->profile);
	free(parser->workspace);
}

static char *trimmed(const char *text, size_t length)
{
	for (; length > 0 && strchr(BLANKS, *text); length--)
		text++;
	while (length > 0 && strchr(BLANKS, text[length - 1]))
		length--;
	return text_copy_n(text, length);
}

static bool is_blank_or_comment(const char *text)
{
	return strchr("#;", text[strspn(text, BLANKS)]);
}

/* Without quotes, a comment starts at a # or ; that follows a blank. Gives NULL for bad quotes. */
static char *unquote(const char *text)
{
	const char *start = text + strspn(text, BLANKS);

	if (lines_has_curly_quote(start))
		return NULL;
	if (*start == '"' || *start == '\'') {
		const char *end = strchr(start + 1, *start);

		return end && is_blank_or_comment(end + 1)
			       ? text_copy_n(start + 1, (size_t)(end - start - 1))
			       : NULL;
	}
	return lines_bare_value(text, "#;");
}

/* As in a shell, the quotes of NAME="a b" are not part of the value. */
static char *read_value(const struct option *option, const char *text)
{
	const char *start = text + strspn(text, BLANKS);
	size_t name = strcspn(start, "=\"'#;" BLANKS);
	const char *rest = start + name + strspn(start + name, BLANKS);

	if (!text_equal(option->name, "env") || *rest != '=')
		return unquote(text);

	AUTO(mem) char *value = unquote(rest + 1);

	return value ? text_format("%.*s=%s", (int)name, start, value) : NULL;
}

/* A directory's name may hold brackets, and in quotes even what looks like a comment. */
static const char *closing_bracket(const char *line)
{
	const char *kind = line + 1 + strspn(line + 1, BLANKS);
	const char *gap = kind + strcspn(kind, "]" BLANKS), *name = gap + strspn(gap, BLANKS);
	const char *quote = *name == '"' || *name == '\'' ? strchr(name + 1, *name) : NULL;
	const char *close = strchr(quote ? quote : line, ']');

	while (close && !is_blank_or_comment(close + 1))
		close = strchr(close + 1, ']');
	return close;
}

static int open_section(struct parser *parser, const char *line)
{
	const char *close = closing_bracket(line);
	AUTO(mem)
	char *title = close ? trimmed(line + 1, (size_t)(close - line - 1)) : text_copy("");
	size_t length = strcspn(title, BLANKS);
	AUTO(mem) char *kind = text_copy_n(title, length);
	AUTO(mem) char *name = unquote(title + length);
	bool is_profile = strcasecmp(kind, "profile") == 0;

	if (!name || !*name || (!is_profile && strcasecmp(kind, "workspace") != 0))
		return error_set(parser->err, "a section is [profile NAME] or [workspace DIR]");
	if (!is_profile && *name != '/' && !path_below(name, "~"))
		return error_set(parser->err, "the workspace %s must start with / or ~/", name);
	if (strchr(name, '*') && (is_profile || text_ends_with(name, "*")))
		return error_set(parser->err, "%s is a pattern; %s", name,
				 is_profile ? "the top of the file applies to every command"
					    : "a directory covers the workspaces below it anyway");
	free(parser->profile);
	free(parser->workspace);
	parser->profile = is_profile ? text_copy(name) : NULL;
	parser->workspace = is_profile ? NULL : text_copy(name);
	return 0;
}

static const struct option *find_key(const char *written, struct error *err)
{
	AUTO(mem) char *name = text_copy(written + strspn(written, "-"));

	for (char *at = name; *at; at++)
		*at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));

	const struct option *option = option_find(name);
	const char *nearest = option ? NULL : option_nearest(name, 0);

	if (option && option->in_config)
		return option;
	if (option)
		(void)error_set(err, "%s can only be given on the command line", name);
	else
		(void)error_set(err, "unknown key \"%s\"", written);
	if (nearest)
		error_add_hint(err, "did you mean \"%s\"?", nearest);
	return NULL;
}

static int add_setting(struct parser *parser, const char *key, const char *written_value)
{
	const struct option *option = find_key(key, parser->err);

	if (!option)
		return -1;
	if (parser->profile && option->kind != OPTION_SANDBOX)
		return error_set(parser->err, "%s cannot be set in a profile", option->name);

	AUTO(mem) char *value = read_value(option, written_value);

	if (!value)
		return error_set(parser->err,
				 "%s: quotes must be \" or ', and enclose the whole value",
				 option->name);
	if (option_check(option, value, parser->err) < 0)
		return error_prefix(parser->err, "%s", option->name);
	*ARRAY_PUSH(parser->list) = (struct setting){
		.key = option->name,
		.value = text_copy(value),
		.origin = text_format("%s:%u", parser->file, parser->lines.number),
		.profile = text_copy_optional(parser->profile),
		.workspace = text_copy_optional(parser->workspace),
	};
	return 0;
}

static int parse_line(struct parser *parser)
{
	lines_plain_blanks(&parser->lines, "=:[");

	const char *whole = bytes_text(&parser->lines.line), *line = whole + strspn(whole, BLANKS);
	const char *separator = strpbrk(line, "=:");

	if (*line == '\0' || *line == '#' || *line == ';')
		return 0;
	if (*line == '[')
		return open_section(parser, line);
	if (!separator)
		return error_set(parser->err, "expected KEY = VALUE");

	AUTO(mem) char *key = trimmed(line, (size_t)(separator - line));

	return add_setting(parser, key, separator + 1);
}

int conf_parse(const char *file, const char *text, size_t size, struct setting_list *list,
	       struct error *err)
{
	AUTO(parser)
	struct parser parser = {
		.file = file, .lines = LINES_OF(text, size), .list = list, .err = err};

	for (int found; (found = lines_next(&parser.lines, err)) != 0;)
		if (found < 0 || parse_line(&parser) < 0)
			return error_prefix(err, "%s:%u", file, parser.lines.number);
	return 0;
}

int conf_read(const char *path, struct setting_list *list, struct error *err)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	AUTO(bytes) struct bytes text = {0};

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return readlink(path, &(char){0}, 1) < 0
			       ? 0
			       : error_set(err, "%s is a link that leads nowhere", path);
	if (fd < 0 || fd_read_all(fd, CONF_LIMIT, &text) < 0)
		return error_errno(err, "cannot read %s", path);
	return conf_parse(path, bytes_text(&text), text.size, list, err);
}

bool conf_fits_workspace(const struct setting *setting, const char *workspace)
{
	if (!setting->workspace || !workspace)
		return !setting->workspace;
	if (text_equal(setting->workspace, workspace))
		return true;

	AUTO(mem) char *home = expand_home();
	AUTO(mem) char *written = expand_tilde(home, setting->workspace);
	AUTO(mem) char *absolute = path_absolute("/", written);
	AUTO(mem) char *real = fs_real_path(absolute);

	return path_below(workspace, real);
}

void setting_list_add(struct setting_list *list, const char *key, const char *value,
		      const char *origin)
{
	*ARRAY_PUSH(list) = (struct setting){
		.key = key, .value = text_copy_optional(value), .origin = text_copy(origin)};
}

void setting_list_move(struct setting_list *list, struct setting *setting)
{
	*ARRAY_PUSH(list) = *setting;
	*setting = (struct setting){0};
}

void setting_list_cleanup(struct setting_list *list)
{
	ARRAY_EACH(setting, list) {
		free(setting->value);
		free(setting->origin);
		free(setting->profile);
		free(setting->workspace);
	}
	free(list->items);
	*list = (struct setting_list){0};
}
