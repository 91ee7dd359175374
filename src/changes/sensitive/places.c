/* The names at which programs look for what to run. */
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/sensitive/verdict.h"
#include "session/agent_dirs.h"
#include "session/session.h"

#define EDITOR "editor tasks or settings"
#define SHELL "shell start-up file"
#define OTHER_VCS "settings of a version control system"

/* Each pattern stands at any depth, and covers what lies below it. */
static const struct {
	const char *pattern, *reason;
} places[] = {
	{".aider.conf.yml", AGENT},
	{".claude.json", AGENT},
	{".config/opencode", AGENT},
	{".cursor/cli.json", AGENT},
	{".cursor/hooks", AGENT},
	{".cursor/hooks.json", AGENT},
	{".cursor/mcp.json", AGENT},
	{".mcp.json", AGENT},
	{".opencode", AGENT},
	{"opencode.json", AGENT},
	{"opencode.jsonc", AGENT},
	{"tui.json", AGENT},
	{"tui.jsonc", AGENT},
	{".agents", AGENT},
	{".claude", AGENT},
	{".codex", AGENT},
	{".gemini", AGENT},
	{".qwen", AGENT},
	{".pi", AGENT},
	{".copilot", AGENT},
	{".github/copilot", AGENT},
	{".github/extensions", AGENT},
	{".github/hooks", AGENT},
	{".github/lsp.json", AGENT},
	{".github/mcp.json", AGENT},
	{".config/kilo", AGENT},
	{".kilo", AGENT},
	{".kilocode", AGENT},
	{"kilo.json", AGENT},
	{"kilo.jsonc", AGENT},
	{".config/hg", OTHER_VCS},
	{".config/jj", OTHER_VCS},
	{".hg/hgrc*", OTHER_VCS},
	{".hg/sharedpath", OTHER_VCS},
	{".hgrc", OTHER_VCS},
	{".jj/*config*", OTHER_VCS},
	{".jj/repo/config*", OTHER_VCS},
	{".jjconfig.toml", OTHER_VCS},
	{".sl/config", OTHER_VCS},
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

/* In an agent's own directory all is sensitive but these: notes, bookkeeping, and its checkouts. */
static const char *const agent_dirs[] = {".agents", ".claude", ".codex", ".gemini",
					 ".qwen",   ".pi",     ".kilo",	 ".kilocode"};
static const char *const inert_for_agents[] = {
	".gitignore", "*.lock",	    "*.log",	    "AGENTS*.md",    "CLAUDE*.md",
	"GEMINI.md",  "QWEN.md",    "README.md",    "styleguide.md", "agent-memory*/*/*.md",
	"plans/*.md", "rules/*.md", "rules/*/*.md", "worktrees"};

const char *places_pattern_at(size_t index)
{
	return index < LENGTH(places) ? places[index].pattern : NULL;
}

static bool starts_with(const char *path, const char *pattern)
{
	return fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

/* A link in place of a directory on the way (.vscode) can supply all that lies below. */
static bool leads_to(const char *name, const char *pattern)
{
	return strchr(pattern, '/') && path_below(pattern, name);
}

static bool is_inert_in(const char *dir, const char *path)
{
	const char *rest = path_below(path, dir);

	for (size_t i = 0; rest && i < LENGTH(inert_for_agents); i++)
		if (starts_with(rest, inert_for_agents[i]))
			return true;
	return false;
}

static bool is_inert_for_agent(const char *path)
{
	for (size_t i = 0; i < LENGTH(agent_dirs); i++)
		if (is_inert_in(agent_dirs[i], path))
			return true;
	return false;
}

/* Rules out most names far more cheaply than the patterns would. */
static bool may_start_place(const char *rest)
{
	static bool is_initial[UCHAR_MAX + 1];
	static const char *endings[LENGTH(places) + 1]; /* of the patterns that start with a star */
	static bool is_known;

	for (size_t i = 0, count = 0; !is_known && i < LENGTH(places); i++) {
		if (places[i].pattern[0] == '*')
			endings[count++] = places[i].pattern + 1;
		else
			is_initial[(unsigned char)places[i].pattern[0]] = true;
	}
	is_known = true;
	for (const char **ending = endings; *ending; ending++)
		if (strpbrk(*ending, "*?[") || strstr(rest, *ending))
			return true;
	return !*rest || is_initial[(unsigned char)*rest];
}

static const char *reason_by_name(const char *path, bool is_link)
{
	for (const char *rest = path; rest;
	     rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
		if (!may_start_place(rest))
			continue;
		for (size_t i = 0; i < LENGTH(places); i++) {
			const char *pattern = places[i].pattern;

			/* Two characters rule out most patterns, far more cheaply than a match. */
			if (pattern[0] != '*' && (pattern[0] != rest[0] || pattern[1] != rest[1]))
				continue;
			if ((starts_with(rest, pattern) || (is_link && leads_to(rest, pattern))) &&
			    !is_inert_for_agent(rest))
				return places[i].reason;
		}
	}
	return NULL;
}

bool places_is_installed(const char *path)
{
	return path_below(path, "node_modules") || strstr(path, "/node_modules/") ||
	       strstr(path, "/site-packages/");
}

/*
 * Published packages often carry their authors' editor and agent settings. Those take effect only
 * in a project's top directory, which an installed package is not.
 */
static bool came_with_package(const char *name, const char *reason)
{
	return places_is_installed(name) &&
	       (text_equal(reason, EDITOR) ||
		(text_equal(reason, AGENT) && !strstr(name, "/skills")));
}

/*
 * Wherever a variable has moved an agent's files. Its worktrees are plain work, and its notes on a
 * project reach no further than the instructions in the workspace do.
 */
static struct path_verdict judge_by_agents_rule(const struct rule *rule,
						const struct subject *subject)
{
	const char *name = path_name(rule->path), *rest = path_below(subject->path, rule->path);
	bool is_plain = !subject->new_mode || S_ISREG(subject->new_mode);

	if (is_plain && text_equal(name, "memory") && fnmatch("*.md", rest, FNM_PATHNAME) == 0)
		return (struct path_verdict){0};
	if (is_plain && text_equal(name, "config.toml") && !*rest)
		return (struct path_verdict){AGENT, TEST_CODEX_CONFIG};
	return (struct path_verdict){AGENT, TEST_NONE};
}

/* An agent with a profile of the user's has ~/.NAME, and is likely to read .NAME in a project too.
 */
static bool is_in_own_agents_dir(const struct layout *layout, const char *name)
{
	if (*name != '.')
		return false;

	AUTO(mem) char *dir = text_copy_n(name, strcspn(name, "/"));
	AUTO(mem) char *in_home = path_join(layout->home, dir);

	if (text_equal(dir, ".config") || text_equal(dir, ".local") || text_equal(dir, ".cache") ||
	    is_inert_in(dir, name))
		return false;
	ARRAY_EACH(rule, &layout->rules)
		if (rule->of_agent && path_below(rule->path, in_home))
			return true;
	return false;
}

/* Gemini puts all of a project's .env into the environment of whatever it runs. */
static struct path_verdict judge_env_file(const struct session *session)
{
	AUTO(mem) char *gemini = path_join(session->layout.home, ".gemini");
	bool uses_gemini =
		text_equal(session->program, "gemini") || could_read(access(gemini, F_OK), gemini);

	return (struct path_verdict){"an agent takes its environment from it",
				     uses_gemini ? TEST_NONE : TEST_ENV_FILE};
}

static const char *reason_by_alias(const struct layout *layout, const struct subject *subject)
{
	AUTO(strings) struct strings aliases = {0};
	const char *reason = NULL;

	layout_aliases(layout, subject->path, &aliases);
	ARRAY_EACH(alias, &aliases)
		if (!reason && !path_below(*alias, layout->workspace))
			reason = reason_by_name(*alias, S_ISLNK(subject->new_mode));
	return reason;
}

struct path_verdict places_judge(const struct changes *changes, const struct subject *subject)
{
	const struct layout *layout = &changes->session->layout;
	const char *name = changes_name_of(changes, subject->path);
	const struct rule *rule = *name == '/' ? layout_rule_for(layout, subject->path) : NULL;

	if (rule && rule->of_agent && !text_after(path_name(rule->path), "worktree"))
		return judge_by_agents_rule(rule, subject);

	if (rule && rule->access != ACCESS_COW &&
	    agent_dirs_hold(changes->session, subject->path) && !S_ISDIR(subject->new_mode))
		return (struct path_verdict){"new in an agent's directory, and may steer it",
					     TEST_NONE};

	const char *reason = reason_by_name(name, S_ISLNK(subject->new_mode));

	if (reason && came_with_package(name, reason))
		return (struct path_verdict){0};
	if (reason)
		return (struct path_verdict){reason, text_ends_with(subject->path, "/.hg/hgrc")
							     ? TEST_HG_CONFIG
							     : TEST_NONE};
	if (is_in_own_agents_dir(layout, name))
		return (struct path_verdict){AGENT, TEST_NONE};
	if (text_equal(path_name(name), ".env") && !places_is_installed(name))
		return judge_env_file(changes->session);
	return (struct path_verdict){reason_by_alias(layout, subject), TEST_NONE};
}
