#include "config/expand.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
	DEEPEST = 16 /* of defaults within defaults */
};

char *expand_home(void)
{
	const char *home = getenv("HOME");

	if (!home || *home != '/') {
		const struct passwd *user = getpwuid(geteuid());

		home = user ? user->pw_dir : NULL;
	}
	if (!home || *home != '/' || !home[strspn(home, "/")])
		return NULL;
	return path_absolute("/", home);
}

char *expand_cwd(struct error *err)
{
	char *cwd = getcwd(NULL, 0);

	if (!cwd)
		(void)error_errno(err, "cannot find the current directory");
	return cwd;
}

char *expand_tilde(const char *home, const char *text)
{
	const char *rest = path_below(text, "~");

	return rest && home ? text_format("%s%s", home, text + 1) : text_copy(text);
}

char *expand_flag_path(const char *text, struct error *err)
{
	AUTO(mem) char *home = *text == '~' ? expand_home() : NULL;
	AUTO(mem) char *path = expand_tilde(home, text);
	AUTO(mem) char *base = *path == '/' ? text_copy("/") : expand_cwd(err);

	return base ? path_absolute(base, path) : NULL;
}

/* An empty variable counts as unset: "$EMPTY/" must not become the root. */
static const char *look_up(const struct expansion *expansion, const char *name)
{
	const char *value = getenv(name);

	for (size_t i = 0; expansion->locals && i < expansion->locals->count; i++) {
		const char *rest = text_after(expansion->locals->items[i], name);

		if (rest && *rest == '=')
			value = rest + 1;
	}
	return value && *value ? value : NULL;
}

static const char *closing_brace(const char *text)
{
	for (int depth = 0; *text && depth <= DEEPEST; text++) {
		depth += (*text == '{') - (*text == '}');
		if (depth == 0)
			return text;
	}
	return NULL;
}

/* *text is just past a dollar sign, and moves past the variable. */
static char *expand_variable(const struct expansion *expansion, const char **text,
			     struct error *err)
{
	bool braced = **text == '{';
	const char *start = *text + braced, *rest = start + strspn(start, NAME_CHARACTERS);
	const char *end = braced ? closing_brace(*text) : rest;
	AUTO(mem) char *name = text_copy_n(start, (size_t)(rest - start));
	const char *value = look_up(expansion, name);

	if (!*name || !end || (end != rest && !text_after(rest, ":-"))) {
		(void)error_set(err, "\"$\" must start $NAME, ${NAME} or ${NAME:-DEFAULT}");
		error_add_hint(err, "write $$ for a dollar sign");
		return NULL;
	}
	*text = end + braced;
	if (value)
		return text_copy(value);
	if (end == rest) {
		(void)error_set(err, "the variable %s is not set", name);
		error_add_hint(err, "give it a default: ${%s:-DEFAULT}", name);
		return NULL;
	}

	AUTO(mem) char *fallback = text_copy_n(rest + 2, (size_t)(end - rest - 2));

	return expand_text(expansion, fallback, err);
}

char *expand_text(const struct expansion *expansion, const char *text, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	if (*text == '~' && !path_below(text, "~")) {
		(void)error_set(err, "\"~\" stands for your home only before a slash");
		error_add_hint(err, "spell the path out, or write ./%s for a file of that name",
			       text);
		return NULL;
	}
	if (expansion->home && path_below(text, "~")) {
		bytes_add_text(&out, expansion->home);
		text++;
	}
	while (*text) {
		size_t plain = (size_t)(strchrnul(text, '$') - text);

		if (plain > 0 || text[1] == '$') {
			bytes_add(&out, text, plain ? plain : 1);
			text += plain ? plain : 2;
			continue;
		}
		text++;

		AUTO(mem) char *value = expand_variable(expansion, &text, err);

		if (!value)
			return NULL;
		bytes_add_text(&out, value);
	}
	return text_copy(bytes_text(&out));
}
