#include "run/trace_profile.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "changes/dropped_logins.h"
#include "run/trace_suggest.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"

/* In the home, the program's name follows these. */
static const char *const leads[] = {".", ".config/", ".local/share/", ".local/state/"};

static const struct {
	const char *pattern, *key;
} by_name[] = {
	{"?(*[._-])@(config|settings|mcp|hooks|keybindings|rules)?([._-]*)", "cow"},
	{"@(agents|commands|extensions|plugins|prompts|skills|tools|*.md)", "cow"},
	/* These hold other projects' conversations too, so that is for the user to decide. */
	{"?(*[._-])@(sessions|history|chats|threads|conversations)?([._-]*)", "# history"},
};

static void add_rule(const struct layout *layout, const char *key, const char *path,
		     struct strings *lines)
{
	char *line = suggest_line(key + (*key == '#' ? strlen("# ") : 0), path, layout->home);

	if (line && *key == '#')
		strings_take(lines, text_format("# %s", line));
	else if (line)
		strings_add(lines, line);
	free(line);
}

static const char *key_for(const struct tree_walk *walk)
{
	if (walk->type == DT_REG && dropped_login_has_name(walk->name))
		return "login";
	for (size_t i = 0; i < LENGTH(by_name); i++)
		if (fnmatch(by_name[i].pattern, walk->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			return by_name[i].key;
	return NULL;
}

static void add_dir(const struct layout *layout, const char *dir, struct strings *lines)
{
	AUTO(mem) char *real = fs_real_path(dir);
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, real, dir);

	add_rule(layout, "private", dir, lines);
	while (tree_walk_next(&walk)) {
		const char *key = key_for(&walk);
		bool is_folder = walk.type == DT_DIR;
		AUTO(mem)
		char *path =
			text_format("%s%s", walk.path, key && *key == '#' && is_folder ? "/*" : "");

		if (key)
			add_rule(layout, key, path, lines);
		else if (is_folder && walk.depth < 2)
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), dir);
}

/* Gives whether there was any. */
static bool take_misses(struct missing *missing, const char *dir)
{
	size_t kept = 0, count = missing->count;

	ARRAY_EACH(miss, missing)
		if (path_below(miss->path, dir))
			free(miss->path);
		else
			missing->items[kept++] = *miss;
	missing->count = kept;
	return kept < count;
}

static void add_variables(const char *program, struct strings *lines)
{
	AUTO(mem) char *prefix = text_format("%s_", program);

	for (char *at = prefix; *at; at++)
		*at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
	strings_take(lines, text_format("env = %s*", prefix));
}

void trace_profile_draft(struct missing *missing, const struct policy *policy,
			 struct strings *lines)
{
	const struct layout *layout = &policy->layout;
	const char *program = path_name(policy->argv.items[0]);
	AUTO(mem) char *chosen = text_format("profile=%s", program);
	AUTO(strings) struct strings rules = {0};

	if (program[strspn(program, NAME_CHARACTERS)] ||
	    strings_contain(&policy->remembered, chosen))
		return;
	for (size_t i = 0; i < LENGTH(leads); i++) {
		AUTO(mem) char *dir = text_format("%s/%s%s", layout->home, leads[i], program);
		bool is_credential = strings_contain(&policy->credentials, dir);

		if (!is_credential && access(dir, X_OK) == 0 && take_misses(missing, dir))
			add_dir(layout, dir, &rules);
	}
	if (rules.count == 0)
		return;
	strings_take(lines, text_format("[profile %s]", program));
	strings_add(lines, "# A draft, by the names of its files");
	strings_add_all(lines, (const char *const *)rules.items);
	add_variables(program, lines);
}
