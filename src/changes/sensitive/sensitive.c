/* Finds the changes that would make the host run something without being asked. */
#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#include "base/path.h"
#include "changes/internal.h"
#include "changes/sensitive/indirect.h"

#define AGENT "agent settings"
#define EDITOR "editor tasks or settings"
#define SHELL "shell start-up file"

enum {
	SETTINGS_LIMIT = 1 << 20
};

/* Each pattern stands at any depth, and covers what lies below it. */
static const struct {
	const char *pattern, *reason;
} places[] = {
	{".agents/plugins", AGENT},
	{".agents/skills", AGENT},
	{".claude.json", AGENT},
	{".claude/agents", AGENT},
	{".claude/commands", AGENT},
	{".claude/hooks", AGENT},
	{".claude/output-styles", AGENT},
	{".claude/plugins", AGENT},
	{".claude/settings*.json", AGENT},
	{".claude/skills", AGENT},
	{".codex/.env", AGENT},
	{".codex/*.toml", AGENT},
	{".codex/agents", AGENT},
	{".codex/hooks", AGENT},
	{".codex/hooks.json", AGENT},
	{".codex/packages", AGENT},
	{".codex/plugins", AGENT},
	{".codex/rules", AGENT},
	{".codex/skills", AGENT},
	{".config/opencode", AGENT},
	{".cursor/hooks.json", AGENT},
	{".cursor/mcp.json", AGENT},
	{".gemini/.env", AGENT},
	{".gemini/agents", AGENT},
	{".gemini/commands", AGENT},
	{".gemini/extensions", AGENT},
	{".gemini/hooks", AGENT},
	{".gemini/policies", AGENT},
	{".gemini/settings.json", AGENT},
	{".gemini/skills", AGENT},
	{".gemini/system.md", AGENT},
	{".mcp.json", AGENT},
	{".opencode", AGENT},
	{"opencode.json", AGENT},
	{"opencode.jsonc", AGENT},

	{"*.code-workspace", EDITOR},
	{".devcontainer.json", EDITOR},
	{".devcontainer/devcontainer.json", EDITOR},
	{".dir-locals.el", EDITOR},
	{".exrc", EDITOR},
	{".idea/runConfigurations", EDITOR},
	{".idea/startup.xml", EDITOR},
	{".idea/tools", EDITOR},
	{".idea/watcherTasks.xml", EDITOR},
	{".idea/workspace.xml", EDITOR},
	{".nvim.lua", EDITOR},
	{".nvimrc", EDITOR},
	{".vimrc", EDITOR},
	{".vscode/launch.json", EDITOR},
	{".vscode/mcp.json", EDITOR},
	{".vscode/settings.json", EDITOR},
	{".vscode/tasks.json", EDITOR},
	{".zed/settings.json", EDITOR},
	{".zed/tasks.json", EDITOR},

	{".bash_aliases", SHELL},
	{".bash_login", SHELL},
	{".bash_logout", SHELL},
	{".bash_profile", SHELL},
	{".bashrc", SHELL},
	{".bashrc.d", SHELL},
	{".config/fish", SHELL},
	{".config/zsh", SHELL},
	{".cshrc", SHELL},
	{".kshrc", SHELL},
	{".profile", SHELL},
	{".tcshrc", SHELL},
	{".zlogin", SHELL},
	{".zlogout", SHELL},
	{".zprofile", SHELL},
	{".zshenv", SHELL},
	{".zshrc", SHELL},

	{".config/git/attributes", GIT_CONFIG},
	{".config/git/config", GIT_CONFIG},
	{".gitconfig", GIT_CONFIG},

	{".config/autostart", "runs at login"},
	{".config/systemd", "runs at login"},
	{".envrc", "direnv runs it"},
	{".ephemeral.conf", "ephemeral's own settings"},
	{".ssh", "ssh settings"},
};

/* In a git directory. Each pattern covers what lies below it; all else there is sensitive. */
static const char *const inert_in_git[] = {
	"BISECT_*",    "HEAD",		"branches",	  "description",
	"gitdir",      "index",		"info/exclude",	  "info/sparse-checkout",
	"lfs",	       "locked",	"logs",		  "objects",
	"packed-refs", "refs",		"reftable",	  "rr-cache",
	"shallow",     "sharedindex.*", "hooks/*.sample",
};

/* In codex's config.toml, as it writes them. Trust in a folder lets that folder's hooks run. */
static const struct {
	const char *table, *line;
} inert_in_codex[] = {
	{"[tui]", "^screen_reader_detection_done = true$"},
	{"[tui.model_availability_nux]", "^\"?[-._[:alnum:]]+\"? = [0-9]+$"},
};

static bool starts_with(const char *path, const char *pattern)
{
	return fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

/* A link in place of a directory on the way (.vscode, .claude) can supply all that lies below. */
static bool leads_to(const char *name, const char *pattern)
{
	return !strchr(name, '/') && strchr(pattern, '/') && path_below(pattern, name);
}

static const char *reason_by_name(const char *path, bool is_link)
{
	for (const char *rest = path; rest;
	     rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
		for (size_t i = 0; i < LENGTH(places); i++) {
			const char *pattern = places[i].pattern;

			/* Two characters rule out most patterns, far more cheaply than a match
			 * does. */
			if (pattern[0] != '*' && (pattern[0] != rest[0] || pattern[1] != rest[1]))
				continue;
			if (starts_with(rest, pattern) || (is_link && leads_to(rest, pattern)))
				return places[i].reason;
		}
	}
	return NULL;
}

static bool holds_only(const struct changes *changes, const struct change *change,
		       const char *pattern)
{
	AUTO(bytes) struct bytes text = {0};

	return changes_read_side(changes, change, SIDE_SESSION, 4096, &text) &&
	       strlen(bytes_text(&text)) == text.size &&
	       fnmatch(pattern, bytes_text(&text), 0) == 0;
}

static const char *reason_in_git(const struct changes *changes, const struct change *change)
{
	const char *rest = change->path + change->git_from;
	bool is_gone = !change->upper.mode;

	if (text_equal(rest, "config") || text_equal(rest, "config.worktree"))
		return gitconfig_is_sensitive(changes, change) ? GIT_CONFIG : NULL;
	if (text_equal(rest, "commondir"))
		return is_gone || holds_only(changes, change, "../..\n") ? NULL : GIT_CONFIG;
	if (path_below(rest, "hooks"))
		return text_ends_with(rest, ".sample") ? NULL : GIT_HOOK;
	if (change->git == GIT_NONE) /* it only looks like a git directory */
		return NULL;
	if (text_equal(rest, "objects/info/alternates"))
		return is_gone || change->upper.size == 0 ? NULL
							  : "makes git read another repository";
	if (text_ends_with(rest, "git-rebase-todo") || text_ends_with(rest, "/strategy"))
		return is_gone ? NULL : "a rebase that can run commands";
	if (S_ISLNK(change->upper.mode))
		return "a symlink in a git directory";
	if (change->git != GIT_FILE || is_gone)
		return NULL;
	for (size_t i = 0; i < LENGTH(inert_in_git); i++)
		if (starts_with(rest, inert_in_git[i]))
			return NULL;
	return "in a git directory, and not known to be inert";
}

static bool leads_to_usual_place(const struct changes *changes, const struct change *change)
{
	if (holds_only(changes, change, "*.git/*/../*"))
		return false;
	return holds_only(changes, change, "gitdir: *.git/modules/*") ||
	       holds_only(changes, change, "gitdir: *.git/worktrees/*");
}

/* A .git that is no directory sends git elsewhere. Submodules and worktrees have a usual place. */
static const char *reason_of_git_link(const struct changes *changes, const struct change *change)
{
	if (!change->upper.mode || (!change->host.mode && leads_to_usual_place(changes, change)))
		return NULL;
	return "points git at another directory";
}

static void add_linked_places(struct indirect *reach, const char *top)
{
	for (size_t i = 0; i < LENGTH(places); i++) {
		AUTO(mem) char *path = path_join(top, places[i].pattern);

		indirect_add_place(reach, path, places[i].reason);
	}
}

static void find_reach(const struct changes *changes, struct indirect *reach)
{
	add_linked_places(reach, changes->session->layout.workspace);
	/* The workspace may be where the user keeps their dot files. */
	add_linked_places(reach, changes->session->layout.home);
	ARRAY_EACH(tree, &changes->state->work_trees)
		indirect_add_work_tree(reach, *tree);
}

/*
 * Published packages often carry their authors' editor and agent settings. Those take effect only
 * in a project's top directory, which an installed package is not.
 */
static bool came_with_package(const char *name, const char *reason)
{
	bool installed = path_below(name, "node_modules") || strstr(name, "/node_modules/") ||
			 strstr(name, "/site-packages/");

	return installed && (text_equal(reason, EDITOR) ||
			     (text_equal(reason, AGENT) && !strstr(name, "/skills")));
}

const char *sensitive_by_name(const char *name)
{
	const char *reason = reason_by_name(name, false);

	return reason && came_with_package(name, reason) ? NULL : reason;
}

/* Wherever a variable has moved them. The worktrees that agents keep beside them are plain work. */
static bool is_agent_setting(const struct layout *layout, const char *path)
{
	const struct rule *rule = layout_rule_for(layout, path);

	return rule && rule->of_agent && !text_after(path_name(rule->path), "worktree");
}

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

/* Adds each line that is not known to be inert, with its table. Gives false if it cannot tell. */
static bool read_significant(const struct changes *changes, const struct change *change,
			     enum side side, struct bytes *significant)
{
	AUTO(bytes) struct bytes text = {0};
	const char *table = "", *named = table;
	bool in_string = false;

	if (!changes_read_side(changes, change, side, SETTINGS_LIMIT, &text) ||
	    strlen(bytes_text(&text)) != text.size)
		return false;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if (!in_string && line[strspn(line, " \t")] == '[')
			table = line;
		if (in_string || !is_bookkeeping(table, line)) {
			bytes_printf(significant, "%s\n%s\n", named == table ? "" : table, line);
			named = table;
		}
		in_string ^= opens_or_closes(line, "\"\"\"") || opens_or_closes(line, "'''");
	}
	return true;
}

static bool changes_only_bookkeeping(const struct changes *changes, const struct change *change)
{
	AUTO(bytes) struct bytes before = {0};
	AUTO(bytes) struct bytes after = {0};

	return (!change->host.mode || read_significant(changes, change, SIDE_HOST, &before)) &&
	       read_significant(changes, change, SIDE_SESSION, &after) &&
	       bytes_equal(&before, &after);
}

/*
 * What an agent writes by itself in an ordinary run, and what runs nothing. Its notes on a project
 * reach no further than the instructions in the workspace do.
 */
static bool is_agent_routine(const struct changes *changes, const struct change *change)
{
	const struct rule *rule = layout_rule_for(&changes->session->layout, change->path);

	if (!rule || !rule->of_agent || (change->upper.mode && !S_ISREG(change->upper.mode)))
		return false;
	if (text_equal(path_name(rule->path), "memory"))
		return fnmatch("*.md", path_below(change->path, rule->path), FNM_PATHNAME) == 0;
	return text_equal(rule->path, change->path) &&
	       text_equal(path_name(rule->path), "config.toml") &&
	       changes_only_bookkeeping(changes, change);
}

static bool is_on_usual_path(const struct layout *layout, const char *path)
{
	AUTO(mem) char *bin = path_join(layout->home, "bin");

	return path_below(path, bin) != NULL;
}

static const char *reason_by_place(const struct changes *changes, const struct change *change)
{
	AUTO(strings) struct strings aliases = {0};
	bool is_link = S_ISLNK(change->upper.mode);
	const char *reason = reason_by_name(changes_name(changes, change), is_link);

	if (is_agent_routine(changes, change))
		return NULL;
	if (change->is_beside && is_on_usual_path(&changes->session->layout, change->path))
		return "a program that login shells put on PATH";
	if (!reason && is_agent_setting(&changes->session->layout, change->path))
		return AGENT;
	if (reason && (changes_in_workspace(changes, change) || change->is_beside) &&
	    came_with_package(changes_name(changes, change), reason))
		return NULL;
	layout_aliases(&changes->session->layout, change->path, &aliases);
	ARRAY_EACH(alias, &aliases)
		if (!reason && !path_below(*alias, changes->session->layout.workspace))
			reason = reason_by_name(*alias, is_link);
	return reason;
}

/* A directory runs nothing, and what is in it is judged by itself. The index is data. */
static bool can_be_sensitive(const struct change *change)
{
	if (change->git == GIT_INDEX)
		return false;
	return (change->upper.mode && !S_ISDIR(change->upper.mode)) ||
	       (change->host.mode && !S_ISDIR(change->host.mode));
}

/*
 * Whoever may write to a git directory or its config can add a hook. The mode of a new entry only
 * follows the umask.
 */
static bool opens_git_to_others(const struct change *change)
{
	const char *name = path_name(change->path);

	bool gains_writers = change->upper.mode & ~change->host.mode & (S_IWGRP | S_IWOTH);

	if (change->git != GIT_FILE || !change->host.mode || !gains_writers)
		return false;
	return S_ISDIR(change->upper.mode) ? S_ISDIR(change->host.mode)
					   : text_equal(name, "config");
}

static const char *reason_for(const struct changes *changes, const struct change *change)
{
	uint32_t gained = change->upper.mode & ~(change->same_content ? change->host.mode : 0);
	const char *reason = NULL;

	if (S_ISREG(change->upper.mode) && (gained & (S_ISUID | S_ISGID)))
		return "setuid or setgid";
	if (text_equal(path_name(change->path), ".git"))
		return reason_of_git_link(changes, change);
	if (change->git_from)
		reason = reason_in_git(changes, change);
	return reason || change->git != GIT_NONE ? reason : reason_by_place(changes, change);
}

void sensitive_classify(struct changes *changes)
{
	AUTO(indirect) struct indirect reach = {0};

	if (changes->count > 0)
		find_reach(changes, &reach);
	ARRAY_EACH(change, changes) {
		if (!change->sensitive && can_be_sensitive(change))
			change->sensitive = reason_for(changes, change);
		if (text_equal(change->sensitive, GIT_CONFIG))
			indirect_add_config(&reach, changes, change);
		if (!change->sensitive && opens_git_to_others(change))
			change->sensitive = "lets other users write to git's files";
	}
	ARRAY_EACH(change, changes)
		if (!change->sensitive && can_be_sensitive(change))
			change->sensitive = indirect_reason(&reach, change);
}
