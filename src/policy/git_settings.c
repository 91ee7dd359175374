#include "policy/git_settings.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/failure.h"
#include "base/fs/memo.h"
#include "base/fs/symlinks.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/gitconfig.h"
#include "config/values.h"

enum {
	MOST_REFERENCES = 64,
	MOST_CLONES = 256, /* of the directories that are looked into */
};

enum key_meaning {
	NAMES_CONFIG,
	NAMES_FILE,
	NAMES_HOOKS,
	NAMES_COMMAND,
	NAMES_URL,
	SAYS_TO_SIGN,
	SAYS_HOW_TO_SIGN,
	IS_URL, /* the URL is the middle of the key */
};

static const struct {
	const char *pattern;
	enum key_meaning meaning;
} keys[] = {
	{"include.path", NAMES_CONFIG},
	{"includeif.*.path", NAMES_CONFIG},
	{"core.excludesfile", NAMES_FILE},
	{"core.attributesfile", NAMES_FILE},
	{"commit.template", NAMES_FILE},
	{"remote.*.url", NAMES_URL},
	{"remote.*.pushurl", NAMES_URL},
	{"lfs.url", NAMES_URL},
	{"url.*.insteadof", IS_URL},
	{"url.*.pushinsteadof", IS_URL},
	{"core.hookspath", NAMES_HOOKS},
	{"hook.*.command", NAMES_COMMAND},
	{"filter.*.clean", NAMES_COMMAND},
	{"filter.*.smudge", NAMES_COMMAND},
	{"filter.*.process", NAMES_COMMAND},
	{"merge.*.driver", NAMES_COMMAND},
	{"diff.*.textconv", NAMES_COMMAND},
	{"diff.external", NAMES_COMMAND},
	{"gpg.ssh.allowedsignersfile", NAMES_FILE},
	{"commit.gpgsign", SAYS_TO_SIGN},
	{"gpg.format", SAYS_HOW_TO_SIGN},
};

/* A file without any of these has none of those keys. */
static const char *const words[] = {"include", "sfile",	   "template", "url", "hook", "filter",
				    "driver",  "textconv", "external", "gpg", NULL};
/* The system's filters, such as that of LFS, are installed programs. */
static const char *const system_words[] = {"include", "sfile", "template", "url",
					   "hook",    "gpg",   NULL};
#define SYSTEM_FILE "/etc/gitconfig"

struct git_reading {
	struct git_settings *git;
	const char *home;      /* NULL for a file whose references are not followed */
	const char *workspace; /* what is included from there came with the clone */
	const char *state_dir;
};

static void read_file(const struct git_reading *reading, const char *path);

static bool came_with_clone(const struct git_reading *reading, const char *path)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, NULL);
	return reading->workspace && (route_has_link_in(&route, reading->workspace) ||
				      path_below(route.target, reading->workspace));
}

/* A relative path lies in the workspace. */
static void add_hooks(const struct git_reading *reading, const char *file, const char *value)
{
	AUTO(mem) char *path = expand_tilde(reading->home, value);

	if (*path == '/')
		setting_list_add(&reading->git->hook_dirs, "hooks", path, file);
}

// NOLINTNEXTLINE(misc-no-recursion): each file is read once, and there is a limit to them
static void add_reference(const struct git_reading *reading, const char *file, const char *value,
			  bool is_config)
{
	struct strings *references = &reading->git->references;
	const char *optional = text_after(value, ":(optional)");
	AUTO(mem) char *dir = path_parent(file);
	AUTO(mem) char *written = expand_tilde(reading->home, optional ? optional : value);
	AUTO(mem) char *path = path_absolute(dir, written);

	if (strings_contain(references, path) || references->count >= MOST_REFERENCES)
		return;
	strings_add(references, path);
	if (is_config && !came_with_clone(reading, path))
		read_file(reading, path);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void take_entry(const struct git_reading *reading, const char *file, const char *key,
		       const char *value)
{
	size_t i = 0;

	while (i < LENGTH(keys) && fnmatch(keys[i].pattern, key, 0) != 0)
		i++;
	if (i == LENGTH(keys))
		return;
	if (keys[i].meaning == NAMES_URL) {
		setting_list_add(&reading->git->urls, "url", value, file);
	} else if (keys[i].meaning == IS_URL) {
		const char *start = strchr(key, '.') + 1;
		AUTO(mem) char *url = text_copy_n(start, (size_t)(strrchr(key, '.') - start));

		setting_list_add(&reading->git->urls, "url", url, file);
	} else if (keys[i].meaning == SAYS_TO_SIGN) {
		if (!value_boolean(value, &reading->git->signs))
			reading->git->signs = true;
	} else if (keys[i].meaning == SAYS_HOW_TO_SIGN) {
		reading->git->signs_by_ssh = text_equal(value, "ssh");
	} else if (!reading->home) {
		return;
	} else if (keys[i].meaning == NAMES_HOOKS) {
		add_hooks(reading, file, value);
	} else if (keys[i].meaning == NAMES_COMMAND) {
		setting_list_add(&reading->git->commands, "command", value, file);
	} else {
		add_reference(reading, file, value, keys[i].meaning == NAMES_CONFIG);
	}
}

static bool add_file(struct git_settings *git, const char *path)
{
	bool exists = memo_stat(path) != 0;

	if (exists)
		strings_add(&git->files, path);
	return exists;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_file(const struct git_reading *reading, const char *path)
{
	AUTO(gitconfig) struct gitconfig config = {0};

	if (add_file(reading->git, path))
		gitconfig_read(&config, path, text_equal(path, SYSTEM_FILE) ? system_words : words,
			       reading->state_dir);
	for (size_t i = 0; i < config.keys.count; i++)
		take_entry(reading, path, config.keys.items[i], config.values.items[i]);
}

void git_settings_read_users(struct git_settings *git, const struct strings *env, const char *home,
			     const char *state_dir)
{
	const struct git_reading reading = {git, home, NULL, state_dir};
	const char *base = environment_get(env, "XDG_CONFIG_HOME");
	const char *global = environment_get(env, "GIT_CONFIG_GLOBAL");
	AUTO(mem) char *usual = path_join(home, ".gitconfig");
	AUTO(mem)
	char *other = base && *base == '/' ? path_join(base, "git/config")
					   : path_join(home, ".config/git/config");

	read_file(&reading, SYSTEM_FILE);
	read_file(&reading, other);
	read_file(&reading, global && *global == '/' ? global : usual);
}

/* A submodule's name may hold slashes, so its git directory lies at any depth. */
static void add_files_below(struct git_settings *git, const char *common_dir, const char *name)
{
	AUTO(mem) char *top = path_join(common_dir, name);
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, top, top);
	struct entry head;

	while (tree_walk_next(&walk)) {
		bool leads_on =
			text_equal(walk.name, "modules") || text_equal(walk.name, "worktrees");

		if (text_equal(walk.name, "config") || text_equal(walk.name, "config.worktree"))
			strings_add(&git->files, walk.path);
		/* Of a git directory's own parts, only those two hold others. */
		if (walk.type == DT_DIR &&
		    (leads_on ||
		     (could_read(fs_stat(walk.dir, "HEAD", &head), walk.path) && !head.mode)))
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), top);
}

void git_settings_read_repository(struct git_settings *git, const char *common_dir,
				  const char *home, const char *workspace, const char *state_dir)
{
	AUTO(mem) char *config = path_join(common_dir, "config");
	AUTO(mem) char *own_config = path_join(common_dir, "config.worktree");

	read_file(&(struct git_reading){git, home, workspace, state_dir}, config);
	git->has_repository = true;
	add_file(git, own_config);
	add_files_below(git, common_dir, "modules");
	add_files_below(git, common_dir, "worktrees");
}

void git_settings_add_clones(struct git_settings *git, const char *workspace)
{
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, workspace);
	AUTO(strings) struct strings names = {0};

	could_read(fs_list_dirs(dir, &names), workspace);
	for (size_t i = 0; i < names.count && i < MOST_CLONES; i++) {
		AUTO(mem) char *path = text_format("%s/%s/.git/config", workspace, names.items[i]);

		add_file(git, path);
	}
}

void git_settings_cleanup(struct git_settings *git)
{
	strings_cleanup(&git->files);
	strings_cleanup(&git->references);
	setting_list_cleanup(&git->urls);
	setting_list_cleanup(&git->hook_dirs);
	setting_list_cleanup(&git->commands);
}
