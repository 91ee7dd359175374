/* What an instruction file, or a script in JavaScript or Python, takes from other files. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "config/expand.h"
#include "policy/references/names.h"

#define DOTTED_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* @path at the start of a word. A full stop after it is the sentence's. */
void names_in_markdown(const char *text, const struct naming *naming, struct names *names)
{
	const char *const paths[] = {naming->path, naming->real_path};

	for (const char *at = text; (at = strchr(at, '@')); at++) {
		if (at > text && !isspace((unsigned char)at[-1]))
			continue;

		size_t size = strcspn(at + 1, " \t\r\n");

		while (size > 0 && strchr(".,;:)", at[size]))
			size--;

		AUTO(mem) char *written = text_copy_n(at + 1, size);
		AUTO(mem) char *name = expand_tilde(naming->home, written);

		for (size_t i = 0; i < LENGTH(paths); i++) {
			AUTO(mem) char *dir = path_parent(paths[i]);

			names_add(names, dir, name, USE_READ);
		}
	}
}

/* As node looks for it, but not in the home itself. */
static void add_nearest(const char *name, enum use use, const struct naming *naming,
			struct names *names)
{
	AUTO(mem) char *dir = path_parent(naming->real_path);

	while (!path_below(naming->home, dir)) {
		AUTO(mem) char *path = path_join(dir, name);
		AUTO(mem) char *below = dir;

		dir = path_parent(below);
		if (access(path, F_OK) == 0) {
			names_add(names, "/", path, use);
			return;
		}
	}
}

static void add_javascript_module(const char *dir, const char *name, struct names *names)
{
	static const char *const endings[] = {"",    ".js",	  ".mjs",     ".cjs",
					      ".ts", "/index.js", "/index.ts"};

	for (size_t i = 0; i < LENGTH(endings); i++) {
		AUTO(mem) char *path = text_format("%s%s", name, endings[i]);

		names_add(names, dir, path, USE_IMPORTED);
	}
}

void names_in_javascript(const char *text, const struct naming *naming, struct names *names)
{
	static const char *const keywords[] = {"require", "import", "from"};
	AUTO(mem) char *dir = path_parent(naming->real_path);

	add_nearest("package.json", USE_IMPORTED, naming, names);
	add_nearest("node_modules", USE_PACKAGES, naming, names);
	for (size_t i = 0; i < LENGTH(keywords); i++) {
		for (const char *at = text; (at = strstr(at, keywords[i]));) {
			at += strlen(keywords[i]);
			at += strspn(at, " (");
			if ((*at != '"' && *at != '\'') || at[1] != '.')
				continue;

			AUTO(mem) char *name = text_copy_n(at + 1, strcspn(at + 1, "\"'\n"));

			add_javascript_module(dir, name, names);
		}
	}
}

/* a.b brings a/__init__.py, and then a/b.py or a/b/__init__.py. Leading dots go up. */
static void add_python_module(const char *base, const char *module, struct names *names)
{
	AUTO(bytes) struct bytes path = {0};

	for (module += *module == '.'; *module == '.'; module++)
		bytes_add_text(&path, "../");
	while (*module) {
		size_t size = strcspn(module, ".");

		bytes_add(&path, module, size);
		module += size + (module[size] == '.');

		AUTO(mem) char *file = text_format("%s.py", bytes_text(&path));
		AUTO(mem) char *package = text_format("%s/__init__.py", bytes_text(&path));

		names_add(names, base, file, USE_IMPORTED);
		names_add(names, base, package, USE_IMPORTED);
		bytes_add_text(&path, "/");
	}
}

/* A module in a package names its neighbours from the directory above that package. */
static char *find_python_root(const char *dir)
{
	char *root = text_copy(dir);

	for (;;) {
		AUTO(mem) char *mark = path_join(root, "__init__.py");

		if (!*path_name(root) || access(mark, F_OK) < 0)
			return root;

		AUTO(mem) char *package = root;

		root = path_parent(package);
	}
}

/* In "from a import b", b may be a module too. */
static void take_python_line(char *line, const char *dir, const char *root, struct names *names)
{
	const char *separators = " \t\r,()";
	char *rest, *word = strtok_r(line, separators, &rest);
	bool is_from = text_equal(word, "from");
	const char *package = is_from ? strtok_r(NULL, separators, &rest) : "";

	if (!package || (!is_from && !text_equal(word, "import")))
		return;
	while ((word = strtok_r(NULL, separators, &rest))) {
		bool needs_dot = *package && !text_ends_with(package, ".");
		AUTO(mem) char *module = text_format("%s%s%s", package, needs_dot ? "." : "", word);

		if (module[strspn(module, DOTTED_NAME)])
			continue;
		add_python_module(dir, module, names);
		if (*module != '.' && !text_equal(dir, root))
			add_python_module(root, module, names);
	}
}

void names_in_python(const char *text, const struct naming *naming, struct names *names)
{
	AUTO(mem) char *dir = path_parent(naming->real_path);
	AUTO(mem) char *root = find_python_root(dir);
	AUTO(mem) char *lines = text_copy(text);

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
		take_python_line(line, dir, root, names);
}
