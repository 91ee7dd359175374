#include "policy/rules.h"

#include <string.h>

#include "base/environment.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/programs.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/project.h"
#include "config/workspace.h"
#include "policy/agent_dirs.h"
#include "policy/history_rules.h"
#include "policy/placeholders.h"
#include "policy/program_paths.h"
#include "policy/rule_requests.h"
#include "policy/rule_spelling.h"

static void files_cleanup(struct files *files)
{
	draft_cleanup(&files->draft);
	strings_cleanup(&files->placeholders);
	git_dirs_cleanup(&files->git);
}

int files_expand_path(const struct files *files, const struct choice *choice, const char *text,
		      char **path, struct error *err)
{
	const struct expansion expansion = {files->layout->home, &files->placeholders};

	if (choice->rank == RANK_FLAG)
		return (*path = expand_flag_path(text, err)) ? 0 : -1;

	AUTO(mem) char *expanded = expand_text(&expansion, text, err);

	if (choice->rank == RANK_BUILT_IN && (!expanded || *expanded != '/'))
		return 0;
	if (!expanded)
		return error_prefix(err, "%s", choice->setting->origin);
	*path = path_absolute(files->layout->workspace, expanded);
	return 0;
}

static bool is_agents_setting(const struct choice *choice)
{
	const struct setting *setting = choice->setting;

	return choice->rank == RANK_BUILT_IN && !text_equal(setting->profile, "default") &&
	       (text_equal(setting->key, "ro") || text_equal(setting->key, "cow"));
}

/*
 * An agent's settings and its site policy hold what it must not do. Warns if the request hides
 * those.
 */
static bool would_unguard_agent(const struct files *files, const struct request *request)
{
	AUTO(mem) char *hidden = fs_real_path(request->path);
	struct error ignored;

	if (path_below(hidden, files->layout->workspace))
		return false;
	ARRAY_EACH(choice, files->active) {
		AUTO(mem) char *path = NULL;

		/* add_rules reports a path that cannot be expanded. */
		if (is_agents_setting(choice))
			best_effort(files_expand_path(files, choice, choice->setting->value, &path,
						      &ignored));

		AUTO(mem) char *real = path ? fs_real_path(path) : NULL;

		if (!real || !(path_below(real, hidden) || path_below(hidden, real) ||
			       path_below(path, hidden)))
			continue;
		strings_take(files->draft.warnings,
			     text_format("%s: hide %s is passed over: only you can hide the "
					 "agent's own settings",
					 request->origin, request->path));
		return true;
	}
	return false;
}

/* The user has named such a profile in order to expose what the default one hides. */
static void lift_built_in_hide(struct draft *draft, const char *path)
{
	AUTO(mem) char *real = fs_real_path(path);
	struct draft_rule *item = draft_rule_for(draft, real);

	if (item && item->rule.access == ACCESS_HIDE && item->rank == RANK_BUILT_IN &&
	    text_equal(item->rule.path, real))
		draft_remove(draft, item);
}

static int add_rules(struct files *files, bool hides, struct error *err)
{
	ARRAY_EACH(choice, files->active) {
		const struct setting *setting = choice->setting;
		enum access access = 0;
		AUTO(mem) char *path = NULL;

		while (access < ACCESS_COUNT && !text_equal(access_names[access], setting->key))
			access++;
		if (access == ACCESS_COUNT || (access == ACCESS_HIDE) != hides)
			continue;
		if (files_expand_path(files, choice, setting->value, &path, err) < 0 ||
		    (path && rule_spelling_check(choice, path, files->layout->workspace, err) < 0))
			return -1;

		struct request request = {access, path,
					  setting->only_narrows ? RANK_NARROWING : choice->rank,
					  setting->origin};

		if (path && choice->rank == RANK_BUILT_IN && profiles_is_opt_in(setting->profile))
			lift_built_in_hide(&files->draft, path);

		if (path &&
		    !(hides && setting->only_narrows && would_unguard_agent(files, &request)) &&
		    rule_requests_add(&files->draft, &request, setting, err) < 0)
			return -1;
	}
	return 0;
}

static int hide_own(struct files *files, const struct settings *settings, struct error *err)
{
	struct request state = {ACCESS_HIDE, settings->state_dir, RANK_OWN, "the state directory"};
	struct request config = {ACCESS_HIDE, settings->config_dir, RANK_OWN,
				 "the config directory"};
	AUTO(mem) char *file = path_join(settings->config_dir, "config");
	AUTO(mem) char *hooks = path_join(settings->config_dir, "hooks");
	AUTO(mem) char *real_state = fs_real_path(settings->state_dir);
	const char *const parts[] = {file, hooks};
	struct stat status;

	if (draft_add(&files->draft, &state, err) < 0 || draft_add(&files->draft, &config, err) < 0)
		return -1;
	/*
	 * The usual state directory is hidden even while a fallback is used: another machine that
	 * shares $HOME may keep sessions there.
	 */
	state.path = settings->usual_state_dir;
	if (state.path && !text_equal(state.path, settings->state_dir) &&
	    draft_add(&files->draft, &state, err) < 0)
		return -1;
	/*
	 * The state directory may not exist yet, but will before the command runs, since the
	 * session is in it.
	 */
	ARRAY_EACH(item, &files->draft)
		if (text_equal(item->rule.path, real_state))
			item->rule.type = RULE_DIR;
	/* These may be links into a repository of dot files, which may be the workspace. */
	for (size_t i = 0; i < LENGTH(parts); i++) {
		config.path = parts[i];
		if (could_read(lstat(parts[i], &status), parts[i]) && S_ISLNK(status.st_mode) &&
		    draft_add(&files->draft, &config, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_live(const struct active_settings *active)
{
	ARRAY_EACH(choice, active)
		if (text_equal(choice->setting->key, "live"))
			return true;
	return false;
}

static bool has_access(const struct layout *layout, const char *path, enum access access)
{
	const struct rule *rule = layout_rule_for(layout, path);

	return rule && rule->access == access;
}

/* The sandbox is to have the name by which the user came, as well as the real one. */
static void add_links_to(struct files *files, const char *name)
{
	AUTO(route) struct route route = {0};
	const char *workspace = files->layout->workspace;

	if (!name || *name != '/')
		return;
	route_find(&route, name, NULL);
	if (!path_below(route.target, workspace))
		return;
	ARRAY_EACH(hop, &route.hops)
		if (!path_below(hop->path, workspace))
			draft_put(&files->draft,
				  &(struct request){ACCESS_RO, hop->path, RANK_HOP,
						    "the way to the workspace"},
				  RULE_LINK, NULL);
}

/*
 * The temporary directories are layers on disk. On a tmpfs, work that the command put there would
 * be gone when it ends; see changes/outside.h.
 */
static void add_temporary_dirs(struct files *files)
{
	AUTO(mem) char *around = path_parent(files->layout->workspace);
	bool is_in_memory = text_after(around, "/run/") || text_after(around, "/dev/shm/");
	const char *const dirs[] = {"/tmp", "/var/tmp", is_in_memory ? around : NULL};
	struct stat status;

	for (size_t i = 0; i < LENGTH(dirs) && dirs[i]; i++) {
		bool is_covered = dirs[i] == around && draft_rule_for(&files->draft, around);

		if (!is_covered && could_read(lstat(dirs[i], &status), dirs[i]) &&
		    S_ISDIR(status.st_mode))
			draft_put(&files->draft,
				  &(struct request){ACCESS_PRIVATE, dirs[i], RANK_HOME,
						    "temporary files"},
				  RULE_DIR, NULL);
	}
}

static int add_workspace(struct files *files, struct error *err)
{
	const struct git_dirs *git = &files->git;
	bool live = is_live(files->active);
	struct request request = {live ? ACCESS_RW : ACCESS_COW, files->layout->workspace,
				  RANK_WORKSPACE, "the workspace"};
	AUTO(route) struct route route = {0};

	if (files->draft.stored && !live)
		return 0;
	if (files->draft.stored && has_access(files->draft.stored, request.path, ACCESS_COW)) {
		(void)error_set(err, "a session that began without --live cannot go on with it");
		return error_hint(err, "commit or discard it, and start a new run with --live");
	}
	if (draft_add(&files->draft, &request, err) < 0)
		return -1;
	if (!git->belong || path_below(git->common, request.path))
		return 0;
	request.path = git->common;
	request.origin = "the git directory";
	route_find(&route, git->asked, NULL);
	ARRAY_EACH(hop, &route.hops)
		draft_put(&files->draft,
			  &(struct request){ACCESS_RO, hop->path, RANK_HOP, request.origin},
			  RULE_LINK, NULL);
	return draft_add(&files->draft, &request, err);
}

/* A direct write gets no review, so the command could lift the next run's restrictions. */
static void guard_project_file(struct files *files)
{
	AUTO(mem) char *path = path_join(files->layout->workspace, PROJECT_FILE);
	const struct draft_rule *item = draft_rule_for(&files->draft, path);
	struct request request = {ACCESS_RO, path, RANK_NARROWING, "ephemeral's own settings"};
	struct error ignored;

	/* This rule is refused only if the path is a link that leads out of the workspace. */
	if (item && item->rule.access == ACCESS_RW)
		best_effort(draft_add(&files->draft, &request, &ignored));
}

/* This may run git, which must not be one that a session can write. */
static void read_git_settings(const struct files *files, const struct policy *policy,
			      const struct settings *settings, struct git_settings *git)
{
	const char *state_dir = policy->explains ? NULL : settings->state_dir;

	programs_distrust(files->layout->workspace);
	ARRAY_EACH(item, &files->draft)
		if (item->rule.access == ACCESS_COW || item->rule.access == ACCESS_RW)
			programs_distrust(item->rule.path);
	git_settings_read_users(git, &policy->steering, files->layout->home, state_dir);
	if (files->git.belong) {
		const struct draft_rule *item = draft_rule_for(&files->draft, files->git.common);
		bool is_live = item && item->rule.access == ACCESS_RW;

		git_settings_read_repository(git, files->git.common,
					     is_live ? NULL : files->layout->home,
					     files->layout->workspace, state_dir);
	}
	git_settings_add_clones(git, files->layout->workspace);
}

/* The user's name and address often stand in a file that the main config includes. */
static void add_git_references(struct files *files, const struct strings *paths)
{
	struct error ignored;
	struct stat status;

	ARRAY_EACH(path, paths) {
		AUTO(mem) char *real = fs_real_path(*path);
		const struct draft_rule *item = draft_rule_for(&files->draft, real);

		bool may_get_rule =
			!item || item->rule.access == ACCESS_PRIVATE || item->rank > RANK_HOME;

		/* A file that no rule may show stays hidden. */
		if (may_get_rule && could_read(stat(real, &status), real) &&
		    S_ISREG(status.st_mode))
			best_effort(draft_add(
				&files->draft,
				&(struct request){ACCESS_RO, *path, RANK_BUILT_IN, "git's config"},
				&ignored));
	}
}

static void record_git_dirs(struct files *files, struct strings *warnings)
{
	const struct git_dirs *git = &files->git;
	struct layout *layout = files->layout;
	struct stat status;

	if (!git->own || files->draft.stored)
		return;
	if (has_access(layout, git->own, ACCESS_COW) &&
	    has_access(layout, git->common, ACCESS_COW) &&
	    could_read(stat(git->own, &status), git->own) && S_ISDIR(status.st_mode)) {
		layout->git_dir = text_copy(git->own);
		layout->git_common_dir = text_copy(git->common);
	} else if (!git->belong && (!layout_rule_for(layout, git->common) ||
				    has_access(layout, git->common, ACCESS_PRIVATE))) {
		strings_take(warnings,
			     text_format("%s/.git leads to %s, which does not lead back and "
					 "is not shown; if it is yours, add --cow for it",
					 layout->workspace, git->common));
	}
}

/* A layout does not say who asked for a rule, and a resume must still know the user's. */
static void remember_binding_rules(const struct draft *draft, struct strings *remembered)
{
	ARRAY_EACH(item, draft)
		if (item->binding)
			strings_take(remembered, text_format(LAYOUT_BINDING "%s", item->rule.path));
}

static void list_credentials(const struct draft *draft, struct strings *credentials)
{
	ARRAY_EACH(item, draft)
		if (item->rule.access == ACCESS_HIDE && item->rank == RANK_BUILT_IN)
			strings_add(credentials, item->rule.path);
}

static void restore(struct files *files, const struct policy_origin *origin)
{
	const struct layout *stored = origin->layout;
	struct layout *layout = files->layout;

	draft_restore(&files->draft, stored);
	ARRAY_EACH(item, &files->draft) {
		AUTO(mem) char *line = text_format(LAYOUT_BINDING "%s", item->rule.path);

		item->binding = strings_contain(origin->remembered, line);
	}
	ARRAY_EACH(layer, &stored->layers)
		*ARRAY_PUSH(&layout->layers) = (struct layer){text_copy(layer->root), layer->kind};
	ARRAY_EACH(history, &stored->histories)
		histories_record(layout, history->dir, history->pattern);
	layout->git_dir = text_copy_optional(stored->git_dir);
	layout->git_common_dir = text_copy_optional(stored->git_common_dir);
}

int rules_lay_out(struct policy *policy, const struct settings *settings,
		  const struct active_settings *active, const struct policy_origin *origin,
		  struct git_settings *git, struct references *references, struct error *err)
{
	struct layout *layout = &policy->layout;
	AUTO(files)
	struct files files = {.draft = {.layout = layout,
					.warnings = &policy->warnings,
					.origins = policy->explains ? &policy->origins : NULL},
			      .layout = layout,
			      .active = active};
	AUTO(mem) char *written_home = origin ? NULL : expand_home();
	struct request home = {ACCESS_PRIVATE, written_home ? written_home : layout->home,
			       RANK_HOME, "the home directory"};

	git_dirs_find(&files.git, layout->workspace);
	placeholders_make(&files.placeholders, layout, policy->cwd,
			  files.git.belong ? files.git.common : NULL, &active->profiles);
	if (origin)
		restore(&files, origin);
	if (hide_own(&files, settings, err) < 0 || add_rules(&files, true, err) < 0 ||
	    (!origin && draft_add(&files.draft, &home, err) < 0) ||
	    add_workspace(&files, err) < 0 || add_rules(&files, false, err) < 0 ||
	    histories_add(&files, err) < 0)
		return -1;
	add_temporary_dirs(&files);
	add_links_to(&files, getenv("PWD"));
	add_links_to(&files, settings->workspace);
	guard_project_file(&files);
	read_git_settings(&files, policy, settings, git);
	add_git_references(&files, &git->references);
	const char *search_path = environment_get(&policy->steering, "PATH");

	program_paths_add_rules(&files.draft, search_path, policy->argv.items[0], policy->cwd);
	if (origin)
		references_recall(references, origin->remembered);
	if (references_follow(references, &files.draft, active, git, search_path, err) < 0 ||
	    agent_dirs_remember(&files, origin ? origin->remembered : NULL, &policy->remembered,
				err) < 0)
		return -1;
	references_remember(references, &policy->remembered);
	remember_binding_rules(&files.draft, &policy->remembered);
	if (settings->trace)
		list_credentials(&files.draft, &policy->credentials);
	if (draft_finish(&files.draft, err) < 0)
		return -1;
	record_git_dirs(&files, &policy->warnings);
	return failure_check(err);
}
