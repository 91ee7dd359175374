/*
 * An allow-host asks for the mode "allow". As a flag it overrules the config; in the config it
 * overrules the default, or a weaker "net = host"; in a profile it never changes the mode.
 * docs/network.md has the table.
 */
#include "policy/network.h"

#include <string.h>
#include <strings.h>

/* Among what a session remembers: nobody has chosen its mode. */
#define IS_DEFAULT "net-is-default"

enum strength {
	FROM_NOWHERE,
	FROM_CONFIG,
	FROM_WORKSPACE,
	FROM_EARLIER,
	FROM_FLAG
};

/* The strongest source of each kind of setting. */
struct strengths {
	enum strength mode, hosts;
};

static bool is_from_profile(const struct choice *choice)
{
	return choice->rank == RANK_BUILT_IN || choice->setting->profile;
}

static struct strengths strengths_of(const struct active_settings *active,
				     const struct strings *earlier)
{
	struct strengths strengths = {FROM_NOWHERE, FROM_NOWHERE};

	ARRAY_EACH(line, earlier)
		if (text_after(*line, "net=") && !strings_contain(earlier, IS_DEFAULT "=true"))
			strengths.mode = FROM_EARLIER;
	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;
		enum strength own = setting->workspace ? FROM_WORKSPACE : FROM_CONFIG, *kind;

		if (text_equal(setting->key, "net"))
			kind = &strengths.mode;
		else if (text_equal(setting->key, "allow-host") && !is_from_profile(choice))
			kind = &strengths.hosts;
		else
			continue;
		own = setting->is_flag ? FROM_FLAG : own;
		*kind = own > *kind ? own : *kind;
	}
	return strengths;
}

static int choose_mode(struct network *network, const char *name, const struct strengths *strengths,
		       struct error *err)
{
	for (enum network_mode i = NETWORK_HOST; i <= NETWORK_PUBLIC; i++)
		if (strcasecmp(name, network_mode_name(i)) == 0)
			network->mode = i;
	/* A name that only a later version knows must not give the host's network. */
	if (strcasecmp(name, network_mode_name(network->mode)) != 0)
		return error_set(err, "there is no network \"%s\"", name);
	if (network_has_proxy(network) && strengths->mode != FROM_NOWHERE)
		return 0;
	if (strengths->hosts == FROM_FLAG && strengths->mode == FROM_FLAG) {
		(void)error_set(err, "--net %s and --allow-host contradict each other", name);
		return error_hint(err,
				  "--net %s admits %s host; leave it out to admit those listed",
				  name, network->mode == NETWORK_HOST ? "every" : "no");
	}
	if (strengths->hosts == FROM_FLAG ||
	    (network->mode != NETWORK_NONE && strengths->hosts > strengths->mode))
		network->mode = NETWORK_ALLOW;
	return 0;
}

static bool has_effect(const struct network *network, const char *key)
{
	return text_equal(key, "allow-host") ? network_has_proxy(network)
					     : network->mode != NETWORK_HOST;
}

static void remember(struct strings *remembered, const char *key, const char *value)
{
	strings_take_once(remembered, text_format("%s=%s", key, value));
}

static int add_earlier(struct network *network, const struct strings *earlier,
		       struct strings *remembered, struct error *err)
{
	ARRAY_EACH(line, earlier) {
		AUTO(mem) char *key = text_copy_n(*line, strcspn(*line, "="));
		const char *value = strchr(*line, '=');

		if (!value || !network_is_opening(key) || !has_effect(network, key))
			continue;
		if (network_add_opening(network, key, value + 1, err) < 0)
			return -1;
		remember(remembered, key, value + 1);
	}
	return 0;
}

/*
 * The config is read anew for each run, so that what is taken out of it is shut. Under "none" only
 * the ports that were given along with it are open, and so those are remembered with it.
 */
static int add_active(struct network *network, const struct active_settings *active,
		      const struct strengths *strengths, struct strings *remembered,
		      struct error *err)
{
	bool is_none = network->mode == NETWORK_NONE;

	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;

		bool is_shut_by_none = is_none && !setting->is_flag &&
				       (strengths->mode >= FROM_EARLIER || is_from_profile(choice));

		if (!network_is_opening(setting->key) || !has_effect(network, setting->key) ||
		    is_shut_by_none)
			continue;
		if (network_add_opening(network, setting->key, setting->value, err) < 0)
			return error_prefix(err, "%s", setting->origin);
		if (setting->is_flag || is_none)
			remember(remembered, setting->key, setting->value);
	}
	return 0;
}

int network_choose(struct network *network, const struct active_settings *active,
		   const struct strings *earlier, struct strings *remembered, struct error *err)
{
	struct strengths strengths = strengths_of(active, earlier);

	if (choose_mode(network, active_settings_value(active, earlier, "net", "public"),
			&strengths, err) < 0)
		return -1;
	remember(remembered, "net", network_mode_name(network->mode));
	if (strengths.mode == FROM_NOWHERE && strengths.hosts == FROM_NOWHERE)
		remember(remembered, IS_DEFAULT, "true");

	bool starts_anew = network->mode == NETWORK_NONE && strengths.mode == FROM_FLAG;

	if ((!starts_anew && add_earlier(network, earlier, remembered, err) < 0) ||
	    add_active(network, active, &strengths, remembered, err) < 0)
		return -1;
	ARRAY_EACH(port, &network->published)
		if (ports_contain(&network->host_ports, *port))
			return error_set(err, "port %u cannot be both published and a --host-port",
					 *port);
	return 0;
}
