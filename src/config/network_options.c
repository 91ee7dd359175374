#include "config/network_options.h"

#include "config/hosts/hostsets.h"

static const char *const mode_names[] = {[NETWORK_HOST] = "host",
					 [NETWORK_NONE] = "none",
					 [NETWORK_ALLOW] = "allow",
					 [NETWORK_PUBLIC] = "public"};
static const char *const openings[] = {"allow-host", "host-port", "publish"};
static const char *const loopback_names[] = {"localhost", "127.0.0.1", "[::1]"};

bool network_is_opening(const char *key)
{
	for (size_t i = 0; i < LENGTH(openings); i++)
		if (text_equal(key, openings[i]))
			return true;
	return false;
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

/* Some clients ask the proxy even for localhost, so the proxy admits each --host-port too. */
static void open_host_port(struct network *network, uint16_t port)
{
	add_port(&network->host_ports, port);
	for (size_t i = 0; i < LENGTH(loopback_names); i++) {
		struct host_rule *rule = ARRAY_PUSH(&network->hosts);

		host_rule_parse(loopback_names[i], rule);
		rule->host.port = port;
	}
}

/* Most clients dial localhost without the proxy, so a rule for localhost is also a --host-port. */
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

int network_add_opening(struct network *network, const char *key, const char *value,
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

	return network_is_opening(key) ? network_add_opening(&scratch, key, value, err) : 0;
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
