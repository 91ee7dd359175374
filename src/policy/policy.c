#include "policy/policy.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/memo.h"
#include "base/path.h"
#include "base/programs.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/project.h"
#include "policy/env_rules.h"
#include "policy/named_hosts.h"
#include "policy/plain_variables.h"
#include "policy/proxied_secrets.h"
#include "policy/rules.h"
#include "policy/safeguards.h"

/* For an account without a home, as containers have them. */
#define SPARE_HOME "/home/ephemeral"

static const struct strings nothing_remembered;

static int find_places(struct policy *policy, const struct settings *settings,
		       const struct policy_origin *origin, struct error *err)
{
	struct layout *layout = &policy->layout;
	AUTO(mem) char *home = expand_home();
	AUTO(mem) char *cwd = getcwd(NULL, 0);

	if (origin)
		layout->workspace = text_copy(origin->layout->workspace);
	else if (workspace_find(settings, &layout->workspace, err) < 0)
		return -1;
	layout->home = origin && origin->layout->home ? text_copy(origin->layout->home)
						      : fs_real_path(home ? home : SPARE_HOME);
	if (cwd && path_below(cwd, layout->workspace) && !(origin && origin->is_cwd_fixed))
		policy->cwd = text_copy(cwd);
	else
		policy->cwd = text_copy(origin ? origin->cwd : layout->workspace);
	return 0;
}

static void choose_command(struct policy *policy, const struct settings *settings,
			   const struct policy_origin *origin)
{
	const struct strings *given =
		settings->rest.count || !origin ? &settings->rest : origin->argv;
	const char *shell = getenv("SHELL");

	strings_add_all(&policy->argv, (const char *const *)given->items);
	if (policy->argv.count == 0)
		strings_add(&policy->argv, shell && *shell ? shell : "/bin/sh");
}

static void recall(const struct strings *remembered, const char *prefix, struct strings *values)
{
	ARRAY_EACH(line, remembered)
		if (text_after(*line, prefix))
			strings_add(values, text_after(*line, prefix));
}

static void remember(struct policy *policy, const char *key, const char *value)
{
	strings_take_once(&policy->remembered,
			  text_format("%s=%.*s", key, (int)strcspn(value, "="), value));
}

static void note_origins(struct policy *policy, const struct active_settings *active)
{
	static const char *const keys[] = {"profile",	 "hostname",  "net",
					   "allow-host", "host-port", "publish"};

	ARRAY_EACH(choice, active)
		for (size_t i = 0; i < LENGTH(keys); i++)
			if (text_equal(choice->setting->key, keys[i]))
				setting_list_add(&policy->origins, keys[i], choice->setting->value,
						 choice->setting->origin);
}

static void choose_sudo(struct policy *policy, const struct settings *settings,
			const struct active_settings *active, const struct strings *remembered)
{
	policy->has_sudo = settings->sudo || strings_contain(remembered, "sudo=true");
	if (!policy->has_sudo)
		return;
	remember(policy, "sudo", "true");
	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;

		if (choice->rank != RANK_BUILT_IN || !text_equal(setting->profile, "default") ||
		    !text_equal(setting->key, "ro"))
			continue;
		if (path_below(setting->value, "/etc") || path_below(setting->value, "/var"))
			strings_add(&policy->public_paths, setting->value);
	}
}

/*
 * The mode that would hold without the project's file. If that cannot be told, the narrowest is the
 * safe guess.
 */
static enum network_mode net_without_project(const struct policy *policy,
					     const struct settings *settings,
					     const struct strings *remembered)
{
	AUTO(active_settings) struct active_settings active = {0};
	AUTO(network) struct network network = {0};
	AUTO(strings) struct strings chosen = {0};
	struct error ignored;

	recall(remembered, "profile=", &active.profiles);
	if (active_settings_make(&active, settings, policy->layout.workspace, policy->argv.items[0],
				 &ignored) < 0 ||
	    network_choose(&network, &active, remembered, &chosen, &ignored) < 0)
		return NETWORK_NONE;
	return network.mode;
}

static int add_project(struct policy *policy, struct settings *settings,
		       const struct strings *remembered, struct error *err)
{
	AUTO(project) struct project project = {0};

	if (project_read(&project, settings->config_dir, policy->layout.workspace, err) < 0)
		return -1;
	if (project.path)
		project_apply(&project, settings,
			      project_sets(&project, "net")
				      ? net_without_project(policy, settings, remembered)
				      : NETWORK_NONE,
			      &policy->warnings);
	return 0;
}

int policy_build(struct policy *policy, struct settings *settings,
		 const struct policy_origin *origin, struct error *err)
{
	const struct strings *remembered = origin ? origin->remembered : &nothing_remembered;
	AUTO(active_settings) struct active_settings active = {0};
	AUTO(git_settings) struct git_settings git = {0};
	AUTO(references) struct references references = {0};
	AUTO(memo) struct memo memo = {0};
	AUTO(named_hosts) struct named_hosts hosts = {.active = &active};

	*policy = (struct policy){.explains = settings->verb == VERB_POLICY,
				  .runs_nothing = settings->verb == VERB_IMPORT};
	choose_command(policy, settings, origin);
	recall(remembered, "profile=", &active.profiles);
	if (find_places(policy, settings, origin, err) < 0 ||
	    add_project(policy, settings, remembered, err) < 0 ||
	    active_settings_make(&active, settings, policy->layout.workspace, policy->argv.items[0],
				 err) < 0)
		return -1;
	policy->hostname = active_settings_hostname(&active, remembered, &policy->remembered);
	active_settings_warn(&active, &policy->warnings);
	ARRAY_EACH(name, &active.profiles)
		remember(policy, "profile", *name);
	choose_sudo(policy, settings, &active, remembered);
	if (network_choose(&policy->network, &active, remembered, &policy->remembered, err) < 0 ||
	    env_rules_apply(policy, &active, remembered, err) < 0)
		return -1;
	if (policy->explains)
		note_origins(policy, &active);
	/* Not before: an env file may be a pipe that waits for the user. */
	memo_open(&memo);
	if (rules_lay_out(policy, settings, &active, origin, &git, &references, err) < 0)
		return -1;
	plain_variables_pass(policy, &active, &references.variables);
	programs_distrust_layout(&policy->layout);
	if (policy->runs_nothing)
		return 0;
	safeguards_settle_signing(policy, settings, &git);
	if (safeguards_check_sites(policy, &active, err) < 0 ||
	    turn_hook_places_find(&policy->turn_hooks, &active, &policy->layout, err) < 0 ||
	    named_hosts_admit(policy, settings, &hosts, &git.urls, err) < 0 ||
	    mixed_files_choose(policy, &active, remembered, &git.files, &references, err) < 0 ||
	    proxied_secrets_choose(policy, settings, &active, &hosts, remembered, err) < 0)
		return -1;
	return failure_check(err);
}

void policy_cleanup(struct policy *policy)
{
	layout_cleanup(&policy->layout);
	strings_cleanup(&policy->argv);
	strings_cleanup(&policy->env);
	strings_cleanup(&policy->steering);
	strings_cleanup(&policy->remembered);
	strings_cleanup(&policy->warnings);
	strings_cleanup(&policy->credentials);
	strings_cleanup(&policy->public_paths);
	setting_list_cleanup(&policy->origins);
	network_cleanup(&policy->network);
	proxied_secrets_cleanup(&policy->proxied);
	mixed_files_cleanup(&policy->mixed);
	turn_hook_places_cleanup(&policy->turn_hooks);
	free(policy->cwd);
	free(policy->hostname);
	*policy = (struct policy){0};
}
