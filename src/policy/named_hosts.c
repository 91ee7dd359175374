#include "policy/named_hosts.h"

#include <string.h>

#include "base/environment.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "config/admissions.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/hosts/hostsets.h"
#include "config/hosts/urls.h"
#include "config/secrets/projects.h"
#include "config/values.h"
#include "policy/setting_files.h"

#define KEY "hosts-from"
/* As urls_find gives them. A variable that a hosts-from line names is such a key too. */
#define MODEL_KEYS "baseurl|chatgptbaseurl"
#define OTHER_KEYS                                                                                 \
	"url|httpurl|serverurl|registry|npmregistryserver|index|indexurl|extraindexurl|findlinks"

/* The key of a setting that is found. */
#define OF_MODEL "model"
#define OF_PLAIN_MODEL "model without TLS"
#define OF_OTHER "other"

enum {
	FILE_LIMIT = 64 << 20,
	HOSTS_LIMIT = 256, /* of one list; more are passed over */
};

struct host_search {
	struct strings model_variables, other_variables; /* as keys */
	const char *origin;
	struct setting_list *found;
};

static void host_search_cleanup(struct host_search *search)
{
	strings_cleanup(&search->model_variables);
	strings_cleanup(&search->other_variables);
}

static bool names_variable(const struct setting *setting)
{
	return value_is_variable(setting->value) && !strpbrk(setting->value, ".=*");
}

/* An agent's profile names the variables of its model. */
static struct host_search host_search_new(const struct active_settings *active)
{
	struct host_search search = {0};

	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;

		if (!text_equal(setting->key, KEY) || !names_variable(setting))
			continue;

		bool is_agents = setting->profile && !text_equal(setting->profile, "default");

		strings_take(is_agents ? &search.model_variables : &search.other_variables,
			     urls_fold_key(setting->value, strlen(setting->value)));
	}
	return search;
}

/* No model, registry or remote is at a database's port, and an agent may have written the name. */
static void add_host(struct setting_list *found, const char *kind, const struct host *host,
		     const char *origin)
{
	AUTO(mem) char *text = host_format(host);

	if (port_is_databases(host->port) || found->count >= HOSTS_LIMIT)
		return;
	ARRAY_EACH(known, found)
		if (text_equal(known->value, text) && text_equal(known->key, kind))
			return;
	setting_list_add(found, kind, text, origin);
}

static void take_url(const char *key, const char *url, const struct host *host, void *context)
{
	const struct host_search *search = context;

	if (value_choice(key, MODEL_KEYS, &(int){0}) ||
	    strings_contain(&search->model_variables, key))
		add_host(search->found, text_after(url, "http://") ? OF_PLAIN_MODEL : OF_MODEL,
			 host, search->origin);
	else if (value_choice(key, OTHER_KEYS, &(int){0}) ||
		 strings_contain(&search->other_variables, key))
		add_host(search->found, OF_OTHER, host, search->origin);
}

static void search_variable(struct host_search *search, const struct strings *env, const char *name)
{
	const char *passed = environment_get(env, name), *value = passed ? passed : getenv(name);

	if (!value)
		return;

	bool is_port = port_parse(value, &(uint16_t){0});
	AUTO(mem)
	char *text = text_format("%s=%s%s", name, is_port ? "http://localhost:" : "", value);
	AUTO(mem) char *origin = text_format("the variable %s", name);

	search->origin = origin;
	urls_find(text, take_url, search);
	search->origin = NULL;
}

/* Other projects' servers are not for this one. */
static void search_file(struct host_search *search, const struct layout *layout, const char *path)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes own = {0};

	if (!could_read(fs_read(AT_FDCWD, real, FILE_LIMIT, &text), path))
		return;

	bool has_projects = text_ends_with(path, ".json");

	if (has_projects)
		projects_keep_own(&text, layout, &own);
	search->origin = path;
	urls_find(bytes_text(has_projects ? &own : &text), take_url, search);
}

/* Whether a clone may have brought it, or a session may have written it unreviewed. */
static bool is_projects(const struct layout *layout, const char *path)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, NULL);

	const struct rule *rule = layout_rule_for(layout, route.target);

	return path_below(route.target, layout->workspace) ||
	       route_has_link_in(&route, layout->workspace) || (rule && rule->access == ACCESS_RW);
}

/* Either list may be NULL, and its files are then not read. */
static int search_all(const struct active_settings *active, const struct layout *layout,
		      const struct strings *env, struct setting_list *users,
		      struct setting_list *projects, struct error *err)
{
	AUTO(host_search) struct host_search search = host_search_new(active);

	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;
		AUTO(strings) struct strings paths = {0};

		if (!text_equal(setting->key, KEY) ||
		    (!projects && text_after(setting->value, "${workspace}")))
			continue;
		search.found = users;
		if (names_variable(setting) && users)
			search_variable(&search, env, setting->value);
		if (!names_variable(setting) && setting_files_list(choice, layout, &paths, err) < 0)
			return -1;
		ARRAY_EACH(path, &paths) {
			search.found = is_projects(layout, *path) ? projects : users;
			if (search.found)
				search_file(&search, layout, *path);
		}
	}
	return 0;
}

/* Such a registry is public, and not worth a question. */
static bool is_well_known(const char *text)
{
	struct host host;

	return host_parse(text, &host) && hostsets_find(&host);
}

/* Under "allow" only the agent's own hosts are open without being listed. */
static int admit(struct policy *policy, const struct setting *found, const char *remark,
		 struct error *err)
{
	AUTO(mem) char *origin = text_format("%s%s", found->origin, remark);

	if (policy->network.mode != NETWORK_PUBLIC && text_equal(found->key, OF_OTHER))
		return 0;
	if (policy->explains)
		setting_list_add(&policy->origins, "open", found->value, origin);
	return network_admit(&policy->network, found->value, err);
}

/* Adds the hosts of the user's own files and variables, which are searched only once. */
static int add_users(struct named_hosts *named, const struct policy *policy,
		     struct setting_list *users, struct error *err)
{
	if (!named->is_searched && search_all(named->active, &policy->layout, &policy->steering,
					      &named->users, NULL, err) < 0)
		return -1;
	named->is_searched = true;
	ARRAY_EACH(found, &named->users)
		setting_list_add(users, found->key, found->value, found->origin);
	return 0;
}

void named_hosts_cleanup(struct named_hosts *named)
{
	setting_list_cleanup(&named->users);
}

int named_hosts_admit(struct policy *policy, const struct settings *settings,
		      struct named_hosts *named, const struct setting_list *remotes,
		      struct error *err)
{
	AUTO(setting_list) struct setting_list users = {0};
	AUTO(setting_list) struct setting_list projects = {0};
	struct host host;

	if (!network_has_proxy(&policy->network))
		return 0;

	AUTO(admissions)
	struct admissions trusted =
		admissions_read(ADMITTED_BY_TRUST, settings->config_dir, policy->layout.workspace);
	bool needs_projects = trusted.hosts.count > 0 || policy->explains;

	if (add_users(named, policy, &users, err) < 0 ||
	    (needs_projects &&
	     search_all(named->active, &policy->layout, NULL, NULL, &projects, err) < 0))
		return -1;
	ARRAY_EACH(remote, remotes)
		if (url_read_host(remote->value, &host))
			add_host(&users, OF_OTHER, &host, remote->origin);
	ARRAY_EACH(found, &users)
		if (admit(policy, found, "", err) < 0)
			return -1;
	ARRAY_EACH(found, &projects) {
		AUTO(mem) char *origin = text_format("%s, until: ephemeral trust", found->origin);
		bool is_trusted = strings_contain(&trusted.hosts, found->value);

		if (is_trusted && admit(policy, found, " (trusted)", err) < 0)
			return -1;
		if (!is_trusted && policy->explains && !is_well_known(found->value))
			setting_list_add(&policy->origins, "not opened", found->value, origin);
	}
	return 0;
}

/*
 * As in --openai-base-url URL, or codex's -c provider.base_url=URL. A prompt is an argument too,
 * and may be anybody's text, so nothing else counts.
 */
static void search_flags(const struct strings *argv, struct setting_list *found)
{
	struct host_search search = {.origin = "the command line", .found = found};

	for (size_t i = 1; i < argv->count && !text_equal(argv->items[i], "--"); i++) {
		const char *word = argv->items[i], *next = argv->items[i + 1];
		AUTO(mem) char *flag = text_copy_n(word, strcspn(word, "="));
		const char *value = word[strlen(flag)] ? word + strlen(flag) + 1 : next;
		bool names_url = text_after(flag, "--") && text_ends_with(flag, "-base-url");

		if (!value || strpbrk(value, " \t\n") ||
		    (!names_url && !value_is_among(flag, "-c|--config")))
			continue;

		AUTO(mem) char *text = text_format("%s%s", names_url ? "base_url=" : "", value);

		urls_find(text, take_url, &search);
	}
}

static void add_model(struct secret_hosts *hosts, const struct setting *found)
{
	struct host host;

	if (!text_equal(found->key, OF_OTHER) && host_parse(found->value, &host))
		*ARRAY_PUSH(hosts) = secret_host_at(&host, text_equal(found->key, OF_PLAIN_MODEL));
}

static bool is_found(const struct setting_list *list, const struct setting *wanted)
{
	ARRAY_EACH(found, list)
		if (text_equal(found->value, wanted->value) && text_equal(found->key, wanted->key))
			return true;
	return false;
}

int named_hosts_of_model(const struct policy *policy, const struct settings *settings,
			 struct named_hosts *named, struct secret_hosts *hosts,
			 struct setting_list *untrusted, struct error *err)
{
	AUTO(setting_list) struct setting_list users = {0};
	AUTO(setting_list) struct setting_list projects = {0};
	AUTO(admissions)
	struct admissions trusted =
		admissions_read(ADMITTED_BY_TRUST, settings->config_dir, policy->layout.workspace);

	if (add_users(named, policy, &users, err) < 0 ||
	    search_all(named->active, &policy->layout, NULL, NULL, &projects, err) < 0)
		return -1;
	search_flags(&policy->argv, &users);
	ARRAY_EACH(found, &users)
		add_model(hosts, found);
	ARRAY_EACH(found, &projects) {
		if (strings_contain(&trusted.hosts, found->value))
			add_model(hosts, found);
		else if (!text_equal(found->key, OF_OTHER) && !is_found(&users, found))
			setting_list_move(untrusted, found);
	}
	return 0;
}

int named_hosts_of_project(const struct settings *settings, const char *workspace,
			   struct setting_list *hosts, struct error *err)
{
	AUTO(active_settings) struct active_settings active = {0};
	AUTO(setting_list) struct setting_list found = {0};
	AUTO(mem) char *home = expand_home();
	const struct layout layout = {.workspace = (char *)workspace, .home = home};

	profiles_list(settings, &active.profiles);
	if (active_settings_make(&active, settings, workspace, "", err) < 0 ||
	    search_all(&active, &layout, NULL, NULL, &found, err) < 0)
		return -1;
	ARRAY_EACH(item, &found)
		if (!is_well_known(item->value))
			setting_list_move(hosts, item);
	return failure_check(err);
}
