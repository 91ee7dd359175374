/* ephemeral policy */
#include "policy/policy.h"

#include <string.h>
#include <strings.h>

#include "base/environment.h"
#include "base/escape.h"
#include "base/path.h"
#include "cli/verbs/verbs.h"
#include "config/admissions.h"
#include "config/options.h"
#include "config/secrets/signs.h"
#include "net/upstream.h"
#include "run/proxy_setup.h"
#include "run/state_dir.h"
#include "run/withhold.h"
#include "sandbox/resources/resources.h"

enum {
	KEY_WIDTH = 10,
	SUBJECT_WIDTH = 40
};

static char *shown(const struct policy *policy, const char *text)
{
	const char *rest = path_below(text, policy->layout.home);
	AUTO(mem) char *brief = rest ? path_join("~", rest) : text_copy(text);

	return escape_text(brief);
}

static void print_row(const struct policy *policy, const char *key, const char *subject,
		      const char *origin)
{
	AUTO(mem) char *safe_subject = shown(policy, subject);
	AUTO(mem) char *safe_origin = shown(policy, origin);
	AUTO(mem) char *start = text_format("%-*s  %s", KEY_WIDTH, key, safe_subject);

	printf("  %-*s  %s\n", KEY_WIDTH + 2 + SUBJECT_WIDTH, start, safe_origin);
}

/* The last of list for key, and for value unless that is NULL. */
static const char *origin_of(const struct setting_list *list, const char *key, const char *value,
			     const char *otherwise)
{
	for (size_t i = list->count; i-- > 0;)
		if (text_equal(list->items[i].key, key) &&
		    (!value || text_equal(list->items[i].value, value)))
			return list->items[i].origin;
	return otherwise;
}

/* The default profile knows many toolchains, of which a user has few. Gives if it printed. */
static bool print_rule(const struct policy *policy, const struct rule *rule, bool all)
{
	const char *key = access_names[rule->access];
	const char *origin = origin_of(&policy->origins, key, rule->path, "");
	const char *remark = rule->type == RULE_LINK ? " (link)" : "";
	AUTO(mem)
	char *remarked =
		text_format("%s%s", origin, rule->type == RULE_ABSENT ? " (absent)" : remark);

	if (!all && rule->type == RULE_ABSENT && text_after(origin, "profile default:"))
		return false;
	print_row(policy, key, rule->path, remarked);
	return true;
}

static void print_rules(const struct policy *policy, bool all)
{
	size_t folded = 0;

	puts("Files");
	ARRAY_EACH(rule, &policy->layout.rules)
		folded += !print_rule(policy, rule, all);
	ARRAY_EACH(setting, &policy->origins)
		if (text_equal(setting->key, "history"))
			print_row(policy, setting->key, setting->value, setting->origin);
	if (folded > 0)
		printf("and %zu default rules for paths that are absent; --all lists them\n",
		       folded);
}

/* The launch adds its own last, so they win. */
static int print_variables(const struct policy *policy, struct error *err)
{
	AUTO(strings) struct strings added = {0};
	AUTO(strings) struct strings env = {0};
	AUTO(strings) struct strings names = {0};

	strings_add(&added, "EPHEMERAL_SESSION=");
	if (proxy_setup_set_variables(&added, policy, err) < 0)
		return -1;
	strings_add_all(&env, (const char *const *)policy->env.items);
	ARRAY_EACH(variable, &added)
		environment_allow(&env, *variable);
	ARRAY_EACH(variable, &env)
		strings_take(&names, text_copy_n(*variable, strcspn(*variable, "=")));
	strings_sort(&names);
	puts("Variables");
	ARRAY_EACH(name, &names)
		print_row(policy, "env", *name,
			  environment_get(&added, *name)
				  ? "ephemeral"
				  : origin_of(&policy->origins, "env", *name, "ephemeral"));
	return 0;
}

/* Each kind once for each file, with what would pass it. */
static int print_withheld(const struct policy *policy, struct error *err)
{
	bool has_heading = false;

	ARRAY_EACH(file, &policy->mixed) {
		AUTO(secrets) struct secrets secrets = {0};
		AUTO(strings) struct strings printed = {0};
		AUTO(mem) char *path = shown(policy, file->path);

		if (withhold_list(policy, file, &secrets, err) < 0)
			return -1;
		ARRAY_EACH(secret, &secrets) {
			AUTO(mem) char *name = escape_text(secret->name);

			if (strings_contain(&printed, name))
				continue;
			strings_add(&printed, name);
			if (!has_heading)
				puts("Withheld");
			has_heading = true;
			printf("  %s in %s; to pass it: ", name, path);
			if (signs_name_is_proxy(name))
				puts("--net host");
			else
				printf("%s %s\n", secret->is_variable ? "--env" : "--with-secrets",
				       secret->is_variable ? name : path);
		}
	}
	return 0;
}

static bool is_open(const struct network *network, const struct setting *setting)
{
	bool is_published = text_equal(setting->key, "publish");
	uint16_t port;

	if (!is_published && !text_equal(setting->key, "host-port"))
		return text_equal(setting->key, "allow-host") && network_has_proxy(network);
	if (!port_parse(setting->value, &port))
		return network->publishes_only_listed;
	return ports_contain(is_published ? &network->published : &network->host_ports, port);
}

/* Where no setting names the mode, the strongest allow-host has implied "allow". */
static const char *origin_of_mode(const struct policy *policy, const char *mode)
{
	const char *named = NULL, *implied = "default";

	ARRAY_EACH(setting, &policy->origins)
		if (text_equal(setting->key, "net"))
			named = strcasecmp(setting->value, mode) == 0 ? setting->origin : NULL;
		else if (text_equal(setting->key, "allow-host") &&
			 policy->network.mode == NETWORK_ALLOW)
			implied = setting->origin;
	return named ? named : implied;
}

static void print_upstreams(const struct policy *policy)
{
	AUTO(upstreams) struct upstreams upstreams = {0};
	struct error ignored;

	/* print_variables has reported a proxy that will not do. */
	best_effort(upstreams_read(&upstreams, &policy->steering, &ignored));

	AUTO(mem) char *tunnels = host_format(&upstreams.tunnels.host);
	AUTO(mem) char *plain = host_format(&upstreams.plain.host);

	if (*tunnels)
		print_row(policy, "through", tunnels, "your HTTPS_PROXY or ALL_PROXY");
	if (*plain)
		print_row(policy, "through", plain, "your HTTP_PROXY or ALL_PROXY");
}

static void print_network(const struct policy *policy, const struct settings *settings)
{
	const struct network *network = &policy->network;
	const char *mode = network_mode_name(network->mode);
	AUTO(admissions)
	struct admissions always =
		admissions_read(ADMITTED_ALWAYS, settings->config_dir, policy->layout.workspace);

	puts("Network");
	print_row(policy, "net", mode, origin_of_mode(policy, mode));
	ARRAY_EACH(setting, &policy->origins)
		if (is_open(network, setting) || text_equal(setting->key, "open") ||
		    text_equal(setting->key, "not opened") || text_equal(setting->key, "secret"))
			print_row(policy, setting->key, setting->value, setting->origin);
	for (size_t i = 0; network_has_proxy(network) && i < always.hosts.count; i++)
		print_row(policy, "open", always.hosts.items[i], "ephemeral allow --always");
	if (network_has_proxy(network))
		print_upstreams(policy);
	if (network_publishes_unasked(network))
		print_row(policy, "publish", "every server but a database", "default");
}

static void print_run(const struct policy *policy, const struct settings *settings)
{
	puts("Run");
	ARRAY_EACH(line, &policy->remembered) {
		const char *name = text_after(*line, "profile=");
		const char *implied =
			text_equal(name, "default") ? "default" : "the command's name";

		if (name)
			print_row(policy, "profile", name,
				  origin_of(&policy->origins, "profile", name, implied));
	}
	print_row(policy, "hostname", policy->hostname,
		  origin_of(&policy->origins, "hostname", NULL, "default"));
	ARRAY_EACH(setting, &settings->stored)
		if (option_find(setting->key)->in_project &&
		    origin_of(&settings->stored, setting->key, NULL, NULL) == setting->origin)
			print_row(policy, setting->key, setting->value ? setting->value : "true",
				  setting->origin);
}

static void print_mechanisms(const struct settings *settings)
{
	if (!settings->max_memory && !settings->max_cpus)
		return;

	AUTO(delegation) struct delegation delegation = delegation_find();

	if (settings->max_memory)
		printf("memory is limited %s\n", resources_describe_memory(&delegation));
	if (settings->max_cpus)
		printf("processors are limited %s\n", resources_describe_processors(&delegation));
}

int verb_policy(struct settings *settings, struct error *err)
{
	AUTO(policy) struct policy policy = {0};
	AUTO(strings) struct strings notes = {0};

	if (state_locate(settings, STATE_TO_READ, &notes, err) < 0 ||
	    policy_build(&policy, settings, NULL, err) < 0)
		return -1;
	print_rules(&policy, settings->all);
	if (print_variables(&policy, err) < 0 || print_withheld(&policy, err) < 0)
		return -1;
	print_network(&policy, settings);
	print_run(&policy, settings);
	print_mechanisms(settings);
	notice_all(&policy.warnings);
	return 0;
}
