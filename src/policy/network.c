/*
 * An allow-host, host-port or publish asks for a network of the sandbox's own. As a flag it
 * overrules the config; in the config it overrules the default, or a weaker "net = host"; in a
 * profile it never changes the mode. docs/network.md has the table.
 */
#include "policy/network.h"

#include <string.h>
#include <strings.h>

#include "policy/hostsets.h"

static const char *const mode_names[] = {[NETWORK_HOST] = "host",
					 [NETWORK_NONE] = "none",
					 [NETWORK_ALLOW] = "allow",
					 [NETWORK_PUBLIC] = "public"};
static const char *const openings[] = {"allow-host", "host-port", "publish"};
static const char *const loopback_names[] = {"localhost", "127.0.0.1", "[::1]"};

enum strength {
	FROM_NOWHERE,
	FROM_CONFIG,
	FROM_WORKSPACE,
	FROM_EARLIER,
	FROM_FLAG
};

/* The strongest source of each kind of setting. */
struct wishes {
	enum strength mode, hosts, ports;
};

static bool is_opening(const char *key)
{
	for (size_t i = 0; i < LENGTH(openings); i++)
		if (text_equal(key, openings[i]))
			return true;
	return false;
}

static bool is_from_profile(const struct choice *choice)
{
	return choice->rank == RANK_BUILT_IN || choice->setting->profile;
}

static struct wishes weigh(const struct selection *selection, const struct strings *earlier)
{
	struct wishes wishes = {FROM_NOWHERE, FROM_NOWHERE, FROM_NOWHERE};

	ARRAY_EACH(line, earlier)
		if (text_after(*line, "net="))
			wishes.mode = FROM_EARLIER;
	ARRAY_EACH(choice, selection) {
		const struct setting *setting = choice->setting;
		enum strength own = setting->workspace ? FROM_WORKSPACE : FROM_CONFIG, *kind;

		if (text_equal(setting->key, "net"))
			kind = &wishes.mode;
		else if (is_opening(setting->key) && !is_from_profile(choice))
			kind = text_equal(setting->key, "allow-host") ? &wishes.hosts
								      : &wishes.ports;
		else
			continue;
		own = setting->is_flag ? FROM_FLAG : own;
		*kind = own > *kind ? own : *kind;
	}
	return wishes;
}

static int choose_mode(struct network *network, const char *name, const struct wishes *wishes,
		       struct error *err)
{
	for (size_t i = 0; i < LENGTH(mode_names); i++)
		if (strcasecmp(name, mode_names[i]) == 0)
			network->mode = i;
	/* A name that only a later version knows must not give the host's network. */
	if (strcasecmp(name, mode_names[network->mode]) != 0)
		return error_set(err, "there is no network \"%s\"", name);
	if (network_has_proxy(network))
		return 0;
	if (wishes->hosts == FROM_FLAG && wishes->mode == FROM_FLAG) {
		(void)error_set(err, "--net %s and --allow-host contradict each other", name);
		return error_hint(err,
				  "--net %s admits %s host; leave it out to admit those listed",
				  name, network->mode == NETWORK_HOST ? "every" : "no");
	}
	if (wishes->hosts == FROM_FLAG ||
	    (network->mode == NETWORK_HOST &&
	     (wishes->hosts > wishes->mode || wishes->ports > wishes->mode)))
		network->mode = NETWORK_ALLOW;
	return 0;
}

bool ports_contain(const struct ports *ports, uint16_t port)
{
	ARRAY_EACH(item, ports)
		if (*item == port)
			return true;
	return false;
}

static void add_port(struct ports *ports, uint16_t port)
{
	if (!ports_contain(ports, port))
		*ARRAY_PUSH(ports) = port;
}

/* Some clients ask the proxy even for localhost. It admits what the port itself leads to. */
static void open_host_port(struct network *network, uint16_t port)
{
	add_port(&network->host_ports, port);
	for (size_t i = 0; i < LENGTH(loopback_names); i++) {
		struct host_rule *rule = ARRAY_PUSH(&network->hosts);

		host_rule_parse(loopback_names[i], rule);
		rule->host.port = port;
	}
}

/* Most clients do not, so a rule for localhost is also a --host-port. */
static void open_loopback(struct network *network, struct host host)
{
	uint16_t port = host.port;

	host.port = 0;

	AUTO(mem) char *name = host_format(&host);

	for (size_t i = 0; i < LENGTH(loopback_names); i++) {
		if (!text_equal(name, loopback_names[i]))
			continue;
		open_host_port(network, port ? port : 80);
		if (!port)
			open_host_port(network, 443);
	}
}

static int add_opening(struct network *network, const char *key, const char *value,
		       struct error *err)
{
	struct host host;
	uint16_t port;

	if (text_equal(key, "allow-host")) {
		if (host_parse(value, &host))
			open_loopback(network, host);
		return hostsets_expand(value, &network->hosts, err);
	}
	if (!port_parse(value, &port))
		return error_set(err, "\"%s\" is not a port from 1 to 65535", value);
	if (text_equal(key, "publish"))
		add_port(&network->published, port);
	else
		open_host_port(network, port);
	return 0;
}

int network_check(const char *key, const char *value, struct error *err)
{
	AUTO(network) struct network scratch = {0};

	return is_opening(key) ? add_opening(&scratch, key, value, err) : 0;
}

static bool has_effect(const struct network *network, const char *key)
{
	return text_equal(key, "allow-host") ? network_has_proxy(network)
					     : network->mode != NETWORK_HOST;
}

static void remember(struct strings *remembered, const char *key, const char *value)
{
	AUTO(mem) char *line = text_format("%s=%s", key, value);

	if (!strings_contain(remembered, line))
		strings_add(remembered, line);
}

static int add_earlier(struct network *network, const struct strings *earlier,
		       struct strings *remembered, struct error *err)
{
	ARRAY_EACH(line, earlier) {
		AUTO(mem) char *key = text_copy_n(*line, strcspn(*line, "="));
		const char *value = strchr(*line, '=');

		if (!value || !is_opening(key) || !has_effect(network, key))
			continue;
		if (add_opening(network, key, value + 1, err) < 0)
			return -1;
		remember(remembered, key, value + 1);
	}
	return 0;
}

/*
 * The config is read anew for each run, so that what is taken out of it is shut. Under "none" only
 * the ports that were given along with it are open, and so those are remembered with it.
 */
static int add_selected(struct network *network, const struct selection *selection,
			const struct wishes *wishes, struct strings *remembered, struct error *err)
{
	bool is_none = network->mode == NETWORK_NONE;

	ARRAY_EACH(choice, selection) {
		const struct setting *setting = choice->setting;

		if (!is_opening(setting->key) || !has_effect(network, setting->key) ||
		    (is_none && !setting->is_flag &&
		     (wishes->mode >= FROM_EARLIER || is_from_profile(choice))))
			continue;
		if (add_opening(network, setting->key, setting->value, err) < 0)
			return error_prefix(err, "%s", setting->origin);
		if (setting->is_flag || is_none)
			remember(remembered, setting->key, setting->value);
	}
	return 0;
}

int network_choose(struct network *network, const struct selection *selection,
		   const struct strings *earlier, struct strings *remembered, struct error *err)
{
	struct wishes wishes = weigh(selection, earlier);

	if (choose_mode(network, selection_value(selection, earlier, "net", "host"), &wishes, err) <
	    0)
		return -1;
	remember(remembered, "net", mode_names[network->mode]);

	bool starts_anew = network->mode == NETWORK_NONE && wishes.mode == FROM_FLAG;

	if ((!starts_anew && add_earlier(network, earlier, remembered, err) < 0) ||
	    add_selected(network, selection, &wishes, remembered, err) < 0)
		return -1;
	ARRAY_EACH(port, &network->published)
		if (ports_contain(&network->host_ports, *port))
			return error_set(err, "port %u cannot be both published and a --host-port",
					 *port);
	return 0;
}

const char *network_mode_name(enum network_mode mode)
{
	return mode_names[mode];
}

bool network_has_proxy(const struct network *network)
{
	return network->mode == NETWORK_ALLOW || network->mode == NETWORK_PUBLIC;
}

void network_cleanup(struct network *network)
{
	free(network->hosts.items);
	free(network->host_ports.items);
	free(network->published.items);
	*network = (struct network){0};
}
