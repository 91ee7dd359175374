/* The files that git's config names. */
#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/shell_words.h"
#include "changes/sensitive/reach.h"
#include "git/run.h"
#include "session/session.h"

#define RUN_BY_GIT "git's config runs it"

/* The keys whose value git runs. */
static const char *const command_keys[] = {"alias.*",
					   "*.cmd",
					   "*command",
					   "*helper",
					   "*program",
					   "core.askpass",
					   "core.editor",
					   "core.fsmonitor",
					   "core.gitproxy",
					   "core.pager",
					   "diff.*.textconv",
					   "diff.external",
					   "*tool.*.path",
					   "browser.*.path",
					   "man.*.path",
					   "filter.*.clean",
					   "filter.*.process",
					   "filter.*.smudge",
					   "gc.recentobjectshook",
					   "imap.tunnel",
					   "interactive.difffilter",
					   "lfs.customtransfer.*.path",
					   "lfs.extension.*",
					   "merge.*.driver",
					   "pager.*",
					   "remote.*pack",
					   "sendemail.*cmd",
					   "sequence.editor",
					   "submodule.*.update",
					   "uploadpack.packobjectshook"};

static bool is_command(const char *key, const char *value)
{
	if (text_after(key, "alias.") && *value != '!')
		return false;
	for (size_t i = 0; i < LENGTH(command_keys); i++)
		if (fnmatch(command_keys[i], key, 0) == 0)
			return true;
	return false;
}

static char *expand(const char *base, const char *value)
{
	const char *optional = text_after(value, ":(optional)");

	return shell_words_path(optional ? optional : value, base);
}

/* An entry is "KEY\nVALUE" of the config file at file. */
static void add_entry(struct reach *reach, const char *tree, const char *file, const char *entry)
{
	const char *value = strchr(entry, '\n');

	if (!value || !*++value)
		return;

	AUTO(mem) char *key = text_copy_n(entry, (size_t)(value - entry) - 1);
	AUTO(mem) char *beside = path_parent(file);
	bool is_include = fnmatch("include*.path", key, 0) == 0;
	AUTO(mem) char *path = expand(is_include ? beside : tree, value);

	if (is_include)
		reach_add_route(reach, REACH_FILE, path, GIT_CONFIG);
	else if (text_equal(key, "core.hookspath"))
		reach_add_hooks(reach, tree, path);
	else if (text_equal(key, "init.templatedir"))
		reach_add_route(reach, REACH_BELOW, path, GIT_HOOK);
	else if (is_command(key, value))
		reach_add_command(reach, REACH_FILE, tree, value, RUN_BY_GIT);
}

void reach_add_work_tree(struct reach *reach, const char *tree)
{
	const struct layout *layout = &reach->changes->session->layout;
	bool is_workspace = layout->git_common_dir && text_equal(tree, layout->workspace);
	AUTO(mem)
	char *hooks = is_workspace ? path_join(layout->git_common_dir, "hooks")
				   : path_join(tree, ".git/hooks");
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	reach_add_hooks(reach, tree, hooks);
	if (git_ask(&(struct git_call){.work_tree = tree, .out = &out},
		    GIT("config", "-z", "--show-origin", "--list")) != 0)
		return;
	for (const char *origin, *entry;
	     (origin = bytes_next(&out, &at, '\0')) && (entry = bytes_next(&out, &at, '\0'));) {
		const char *name = text_after(origin, "file:");
		AUTO(mem) char *file = name ? path_absolute(tree, name) : NULL;

		if (file)
			add_entry(reach, tree, file, entry);
	}
}

void reach_add_config(struct reach *reach, const struct change *config)
{
	const struct changes *changes = reach->changes;
	AUTO(strings) struct strings entries = {0};
	const char *git_dir = strstr(config->path, "/.git/");
	AUTO(mem)
	char *tree = git_dir ? text_copy_n(config->path, (size_t)(git_dir - config->path))
			     : text_copy(changes->session->layout.workspace);

	/* Git follows nothing in a file that it cannot parse. */
	if (git_config_read(changes, config, SIDE_SESSION, &entries) < 0)
		return;
	ARRAY_EACH(entry, &entries)
		add_entry(reach, tree, config->path, *entry);
}
