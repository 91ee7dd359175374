/* What the host's git hooks run: the scripts that they name, and what their managers are told. */
#include <fcntl.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/shell_words.h"
#include "changes/sensitive/reach.h"

#define RUN_BY_HOOK "a git hook runs it"
#define MANAGER "settings of a git hook manager"

enum {
	PATTERNS = 6
};

/* A manager counts as installed once a command has one of its marks. */
static const struct hook_manager {
	const char *marks[3];
	const char *patterns[PATTERNS]; /* at any depth of the work tree */
	const char *main;		/* a file whose lines name further commands */
	bool reads_package;		/* a key of package.json */
} managers[] = {
	{{"hook-impl", "pre-commit run", "prek run"},
	 {".pre-commit-config.y*ml", ".pre-commit-hooks.y*ml", "prek.toml"},
	 .main = ".pre-commit-config.yaml"},
	{{"lefthook"},
	 {"lefthook*.y*ml", "lefthook*.toml", "lefthook*.json*", ".lefthook*", ".config/lefthook*"},
	 .main = "lefthook.yml"},
	{{"husky"}, {".huskyrc*", "husky.config.*"}, .reads_package = true},
	{{"lint-staged"}, {".lintstagedrc*", "lint-staged.config.*"}, .reads_package = true},
	{{"nano-staged"},
	 {".nano-staged*", "nano-staged.*", ".nanostagedrc"},
	 .reads_package = true},
	{{"commitlint"}, .patterns = {".commitlintrc*", "commitlint.config.*"}},
	{{"overcommit"}, .patterns = {".overcommit.yml", ".local-overcommit.yml", ".git-hooks"}},
	{{"captainhook"}, .patterns = {"captainhook*.json"}},
	{{"grumphp"}, .patterns = {"grumphp*.y*ml*"}},
	{{"hk run"}, .patterns = {"hk*.pkl", ".config/hk*.pkl"}},
};

static void add_words(struct reach *reach, enum reach_kind kind, const char *tree,
		      const char *command, const char *reason)
{
	AUTO(strings) struct strings words = {0};
	const char *before = "";

	shell_words_split(command, &words);
	ARRAY_EACH(word, &words) {
		AUTO(mem) char *path = shell_words_path(*word, tree);

		if (text_equal(before, "--config")) {
			reach_add_route(reach, REACH_FILE, path, MANAGER);
		} else if (text_equal(before, "-m") && strstr(command, "python")) {
			/* Python looks for a module in the current directory first. */
			AUTO(mem)
			char *package =
				text_format("%s/%.*s", tree, (int)strcspn(*word, "."), *word);
			AUTO(mem) char *file = text_format("%s.py", package);

			reach_add_route(reach, REACH_BELOW, package, reason);
			reach_add_route(reach, REACH_FILE, file, reason);
		} else if (**word != '-' && (kind == REACH_FILE || strpbrk(*word, "./"))) {
			reach_add_route(reach, kind, path, reason);
		}
		before = *word;
	}
}

static bool read_followed(const char *path, struct bytes *text)
{
	AUTO(mem) char *real = fs_real_path(path);

	return could_read(fs_read(AT_FDCWD, real, TESTED_LIMIT, text), real) &&
	       strlen(bytes_text(text)) == text->size;
}

static void add_main(struct reach *reach, const char *tree, const char *name)
{
	AUTO(mem) char *path = path_join(tree, name);
	AUTO(bytes) struct bytes text = {0};
	size_t at = 0;

	if (!read_followed(path, &text))
		return;
	for (const char *line; (line = bytes_next(&text, &at, '\n'));)
		if (strstr(line, "entry: ") || strstr(line, "run: "))
			add_words(reach, REACH_SCRIPT, tree, line, RUN_BY_HOOK);
}

static bool has_mark(const struct hook_manager *manager, const char *command)
{
	for (size_t i = 0; i < LENGTH(manager->marks) && manager->marks[i]; i++)
		if (strstr(command, manager->marks[i]))
			return true;
	return false;
}

void reach_add_command(struct reach *reach, enum reach_kind kind, const char *tree,
		       const char *command, const char *reason)
{
	add_words(reach, kind, tree, command, reason);
	for (const struct hook_manager *manager = managers; manager < managers + LENGTH(managers);
	     manager++) {
		if (!has_mark(manager, command))
			continue;
		for (size_t i = 0; i < PATTERNS && manager->patterns[i]; i++)
			reach_add(reach, REACH_PATTERN, tree, manager->patterns[i],
				  (struct path_verdict){MANAGER, TEST_NONE});
		if (manager->reads_package)
			reach_add(reach, REACH_PATTERN, tree, "package.json",
				  (struct path_verdict){MANAGER, TEST_PACKAGE_HOOKS});
		if (manager->main)
			add_main(reach, tree, manager->main);
	}
}

static void add_hook(struct reach *reach, const char *tree, const char *hook)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes commands = {0};
	size_t at = 0;

	reach_add_route(reach, REACH_BELOW, hook, GIT_HOOK);
	if (!read_followed(hook, &text))
		return;
	for (const char *line; (line = bytes_next(&text, &at, '\n'));)
		if (line[strspn(line, " \t")] != '#')
			bytes_printf(&commands, "%s\n", line);
	reach_add_command(reach, REACH_SCRIPT, tree, bytes_text(&commands), RUN_BY_HOOK);
}

static void add_directory(struct reach *reach, const char *tree, const char *path)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, real, real);

	/* What the session writes into a git directory is judged there, and a sample runs nothing.
	 */
	if (!text_ends_with(real, "/.git/hooks"))
		reach_add_route(reach, REACH_BELOW, path, GIT_HOOK);
	while (tree_walk_next(&walk)) {
		if (walk.type == DT_DIR && text_ends_with(walk.name, ".d"))
			tree_walk_enter(&walk);
		else if (walk.type != DT_DIR && !text_ends_with(walk.name, ".sample"))
			add_hook(reach, tree, walk.path);
	}
	could_read(tree_walk_check(&walk), real);
}

void reach_add_hooks(struct reach *reach, const char *tree, const char *dir)
{
	AUTO(mem) char *parent = path_parent(dir);

	add_directory(reach, tree, dir);
	/* Husky's hooks in .husky/_ run their namesakes in .husky. */
	if (text_ends_with(dir, "/_"))
		add_directory(reach, tree, parent);
}
