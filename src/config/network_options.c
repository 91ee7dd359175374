#include "config/network_options.h"

#include <strings.h>

#include "config/hosts/hostsets.h"
#include "config/secrets/proxied.h"

static const char *const mode_names[] = {[NETWORK_HOST] = "host",
					 [NETWORK_NONE] = "none",
					 [NETWORK_ALLOW] = "allow",
					 [NETWORK_PUBLIC] = "public"};
static const char *const openings[] = {"allow-host", "host-port", "publish"};
const char *const network_proxy_variables[] = {
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy", NULL};
static const char *const loopback_names[] = {"localhost", "127.0.0.1", "[::1]"};
/* A client that dials one of these reaches localhost. */
static const char *const wildcard_names[] = {"0.0.0.0", "::"};

bool network_is_opening(const char *key)
{
	for (size_t i = 0; i < LENGTH(openings); i++)
		if (text_equal(key, openings[i]))
			return true;
	return false;
}

/* Some clients ask the proxy even for localhost, so the proxy admits each --host-port too. */
static void open_host_port(struct network *network, uint16_t port)
{
	ports_add(&network->host_ports, port);
	for (size_t i = 0; i < LENGTH(loopback_names); i++) {
		struct host_rule *rule = ARRAY_PUSH(&network->hosts);

		host_rule_parse(loopback_names[i], rule);
		rule->host.port = port;
	}
}

static bool is_localhost(const struct host *host)
{
	for (size_t i = 0; i < LENGTH(wildcard_names); i++)
		if (text_equal(host->name, wildcard_names[i]))
			return true;
	return text_equal(host->name, "localhost") || text_equal(host->name, "127.0.0.1") ||
	       text_equal(host->name, "::1");
}

/* Clients dial localhost without the proxy, so a rule for localhost is a --host-port. */
static void open_localhost(struct network *network, uint16_t port)
{
	open_host_port(network, port ? port : 80);
	if (!port)
		open_host_port(network, 443);
}

static int add_hosts(struct network *network, const char *value, bool follows_name,
		     struct error *err)
{
	struct host host;

	if (!host_parse(value, &host))
		return hostsets_expand(value, &network->hosts, err);
	if (is_localhost(&host))
		open_localhost(network, host.port);
	else
		*ARRAY_PUSH(&network->hosts) =
			(struct host_rule){.host = host,
					   .follows_name = follows_name && !host.is_address,
					   .bits = ADDRESS_BITS};
	return 0;
}

int network_admit(struct network *network, const char *value, struct error *err)
{
	return add_hosts(network, value, true, err);
}

int network_add_opening(struct network *network, const char *key, const char *value,
			struct error *err)
{
	uint16_t port;

	if (text_equal(key, "allow-host"))
		return add_hosts(network, value, false, err);
	if (text_equal(key, "publish") && strcasecmp(value, "none") == 0) {
		network->publishes_only_listed = true;
		return 0;
	}
	if (!port_parse(value, &port))
		return error_set(err, "\"%s\" is not a port from 1 to 65535", value);
	if (text_equal(key, "publish"))
		ports_add(&network->published, port);
	else
		open_host_port(network, port);
	return 0;
}

int network_check(const char *key, const char *value, struct error *err)
{
	AUTO(network) struct network scratch = {0};

	return network_is_opening(key) ? network_add_opening(&scratch, key, value, err)
				       : proxied_check(key, value, err);
}

const char *network_mode_name(enum network_mode mode)
{
	return mode_names[mode];
}

bool network_has_proxy(const struct network *network)
{
	return network->mode == NETWORK_ALLOW || network->mode == NETWORK_PUBLIC;
}

bool network_publishes_unasked(const struct network *network)
{
	return network_has_proxy(network) && !network->publishes_only_listed;
}

void network_copy(struct network *copy, const struct network *network)
{
	*copy = (struct network){.mode = network->mode,
				 .publishes_only_listed = network->publishes_only_listed};
	ARRAY_EACH(rule, &network->hosts)
		*ARRAY_PUSH(&copy->hosts) = *rule;
	ARRAY_EACH(port, &network->host_ports)
		ports_add(&copy->host_ports, *port);
	ARRAY_EACH(port, &network->published)
		ports_add(&copy->published, *port);
}

void network_cleanup(struct network *network)
{
	free(network->hosts.items);
	ports_cleanup(&network->host_ports);
	ports_cleanup(&network->published);
	*network = (struct network){0};
}
