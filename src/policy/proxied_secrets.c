#include "policy/proxied_secrets.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/escape.h"
#include "config/conf.h"
#include "config/secrets/placeholder.h"
#include "policy/named_hosts.h"
#include "policy/secret_copies.h"

#define BLANKS " \t\r\n"

enum {
	/* A local model's key is often a word, such as "not-needed". */
	AGENT_KEY_LEAST = 16
};

/* CI systems often leave a newline at the end. Gives NULL if nothing else is there. */
static char *trim(const char *value)
{
	const char *start = value ? value + strspn(value, BLANKS) : "";
	size_t length = strlen(start);

	while (length > 0 && strchr(BLANKS, start[length - 1]))
		length--;
	return length > 0 ? text_copy_n(start, length) : NULL;
}

static size_t count_letters(const char *value)
{
	size_t count = 0;

	for (; *value; value++)
		count += isalnum((unsigned char)*value) != 0;
	return count;
}

static int check_value(const char *name, const char *value, struct error *err)
{
	if (strlen(value) > PROXIED_VALUE_MOST)
		return error_set(err, "%s is too long for a header: over %d KiB", name,
				 PROXIED_VALUE_MOST >> 10);
	for (const char *at = value; *at; at++)
		if (iscntrl((unsigned char)*at))
			return error_set(err,
					 "%s has a line break or another control character, which "
					 "no header can carry",
					 name);
	if (count_letters(value) < PROXIED_VALUE_LEAST)
		return error_set(
			err,
			"%s is too short to be told from other text: it needs %d letters or digits",
			name, PROXIED_VALUE_LEAST);
	return 0;
}

static int add(struct policy *policy, const char *name, const char *value, struct secret_host to,
	       const char *origin, struct error *err)
{
	struct proxied_secrets *secrets = &policy->proxied;
	AUTO(mem) char *host = host_format(&to.host);
	AUTO(mem) char *subject = to.host.port ? text_format("%s@%s", name, host) : text_copy(name);
	const char *same = NULL;

	ARRAY_EACH(known, secrets) {
		if (text_equal(known->value, value))
			same = known->placeholder;
		if (text_equal(known->name, name) && secret_host_is(&known->to, &to.host)) {
			known->to.allows_plain |= to.allows_plain;
			return 0;
		}
	}
	if (check_value(name, value, err) < 0)
		return -1;
	if (secrets->count == PROXIED_LIMIT)
		return error_set(err, "there are more than %d pairs of a secret and a host",
				 PROXIED_LIMIT);

	char *placeholder = same ? text_copy(same) : placeholder_make(name, value);

	*ARRAY_PUSH(secrets) =
		(struct proxied_secret){text_copy(name), text_copy(value), placeholder, to};
	if (policy->explains)
		setting_list_add(&policy->origins, "secret", subject, origin);
	return 0;
}

/* Git asks a helper for its password. A name that the remote's URL has is left as it is. */
static void offer_to_git(struct policy *policy, const char *name, const struct secret_host *to)
{
	AUTO(mem) char *host = host_format(&to->host);
	AUTO(mem)
	char *helper =
		text_format("!f() { test \"$1\" = get || return 0; grep -q ^username= || "
			    "echo username=x-access-token; printf 'password=%%s\\n' \"$%s\"; }; f",
			    name);
	AUTO(mem) char *secure = text_format("credential.https://%s.helper", host);
	AUTO(mem) char *plain = text_format("credential.http://%s.helper", host);

	environment_set_in_git(&policy->env, secure, helper);
	if (to->allows_plain)
		environment_set_in_git(&policy->env, plain, helper);
}

/* As after --secret $TOKEN@HOST, where the shell has put the value in place of the name. */
static bool may_be_a_value(const char *name)
{
	for (char **variable = environ; *variable; variable++)
		if (text_equal(text_after(strchrnul(*variable, '='), "="), name))
			return true;
	return strlen(name) >= AGENT_KEY_LEAST && strpbrk(name, "0123456789") &&
	       strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

/* A flag that cannot be obeyed stops the run. A standing line must not stop every run. */
static int go_without(struct policy *policy, const struct setting *setting, const char *name,
		      bool is_set, struct error *err)
{
	const char *reason = is_set ? "--net host has no proxy to keep it in" : "it is not set";

	if (!is_set && may_be_a_value(name)) {
		(void)error_set(err, "%s: a secret's name is no variable's, and looks like a value",
				setting->origin);
		return error_hint(err, "write the name without a $, as in GH_TOKEN@api.github.com");
	}
	if (setting->is_flag) {
		(void)error_set(err, "cannot make a secret of %s: %s", name, reason);
		return is_set ? error_hint(err,
					   "leave --net host out, or pass the real value with "
					   "--env %s",
					   name)
			      : error_hint(
					err,
					"export it, or name a file that sets it with --env-file");
	}
	environment_unset(&policy->env, name);
	strings_take(&policy->warnings, text_format("the secret %s (%s) is left out: %s", name,
						    setting->origin, reason));
	return 0;
}

static int add_named(struct policy *policy, const struct setting *setting, struct error *err)
{
	AUTO(mem) char *name = NULL;
	struct secret_host to;

	if (proxied_parse(setting->value, &name, &to, err) < 0)
		return -1;

	const char *passed = environment_get(&policy->env, name);
	AUTO(mem) char *value = trim(passed ? passed : getenv(name));
	AUTO(mem) char *host = host_format(&to.host);

	if (!value || policy->network.mode == NETWORK_HOST)
		return go_without(policy, setting, name, value != NULL, err);
	if (add(policy, name, value, to, setting->origin, err) < 0)
		return -1;
	environment_set(&policy->env, name, value);
	offer_to_git(policy, name, &to);
	return network_has_proxy(&policy->network) ? network_admit(&policy->network, host, err) : 0;
}

static void remember(struct policy *policy, const char *value)
{
	strings_take_once(&policy->remembered, text_format("secret=%s", value));
}

static int add_all_named(struct policy *policy, const struct active_settings *active,
			 const struct strings *remembered, struct error *err)
{
	ARRAY_EACH(choice, active) {
		if (!text_equal(choice->setting->key, "secret"))
			continue;
		if (add_named(policy, choice->setting, err) < 0)
			return -1;
		if (choice->setting->is_flag)
			remember(policy, choice->setting->value);
	}
	ARRAY_EACH(line, remembered) {
		const struct setting earlier = {.value = (char *)text_after(*line, "secret="),
						.origin = "of an earlier run"};

		if (!earlier.value || strings_contain(&policy->remembered, *line))
			continue;
		if (add_named(policy, &earlier, err) < 0)
			return -1;
		remember(policy, earlier.value);
	}
	return 0;
}

static int add_agents_own(struct policy *policy, const struct setting *setting, struct error *err)
{
	AUTO(mem) char *name = NULL;
	struct secret_host to = {0};

	if (!strchr(setting->value, '@'))
		name = text_copy(setting->value);
	else if (proxied_parse(setting->value, &name, &to, err) < 0)
		return -1;

	AUTO(mem) char *value = trim(environment_get(&policy->env, name));

	/* An outer ephemeral has the real one. */
	if (!value || count_letters(value) < AGENT_KEY_LEAST || strstr(value, PLACEHOLDER_MARK))
		return 0;
	return add(policy, name, value, to, setting->origin, err);
}

static bool goes_to(const struct proxied_secrets *secrets, const char *text)
{
	struct host host;

	ARRAY_EACH(secret, secrets)
		if (host_parse(text, &host) && secret_host_is(&secret->to, &host))
			return true;
	return false;
}

static void warn_of_untrusted(struct policy *policy, const struct setting_list *untrusted)
{
	ARRAY_EACH(found, untrusted) {
		AUTO(mem) char *file = escape_path(policy->layout.home, found->origin);

		if (!goes_to(&policy->proxied, found->value))
			strings_take(
				&policy->warnings,
				text_format(
					"%s names the model server %s, which does not get your key "
					"until you run: ephemeral trust",
					file, found->value));
	}
}

static void secret_hosts_cleanup(struct secret_hosts *hosts)
{
	free(hosts->items);
}

static int add_agents_keys(struct policy *policy, const struct settings *settings,
			   struct named_hosts *hosts, struct error *err)
{
	AUTO(secret_hosts) struct secret_hosts models = {0};
	AUTO(setting_list) struct setting_list untrusted = {0};
	const size_t first = policy->proxied.count;

	ARRAY_EACH(choice, hosts->active)
		if (text_equal(choice->setting->key, "agent-key") &&
		    add_agents_own(policy, choice->setting, err) < 0)
			return -1;

	const size_t end = policy->proxied.count;

	if (end == first)
		return 0;
	if (named_hosts_of_model(policy, settings, hosts, &models, &untrusted, err) < 0)
		return -1;
	for (size_t i = first; i < end; i++) {
		const struct proxied_secret key = policy->proxied.items[i];

		ARRAY_EACH(model, &models)
			if (add(policy, key.name, key.value, *model, "your base URL", err) < 0)
				return -1;
	}
	warn_of_untrusted(policy, &untrusted);
	return 0;
}

int proxied_secrets_choose(struct policy *policy, const struct settings *settings,
			   const struct active_settings *active, struct named_hosts *hosts,
			   const struct strings *remembered, struct error *err)
{
	bool protects_keys = !settings->with_keys && policy->network.mode != NETWORK_HOST;

	if (add_all_named(policy, active, remembered, err) < 0)
		return -1;

	const size_t named = policy->proxied.count;

	if (protects_keys && add_agents_keys(policy, settings, hosts, err) < 0)
		return error_hint(err, "--with-keys gives the agent its key as it is");
	if (policy->proxied.count == 0)
		return 0;
	ARRAY_EACH(variable, &policy->env) {
		char *value = strchr(*variable, '=') + 1;

		proxied_conceal(&policy->proxied, value, strlen(value));
	}
	ARRAY_EACH(word, &policy->argv)
		proxied_conceal(&policy->proxied, *word, strlen(*word));
	return secret_copies_check(policy, named, err);
}
