#include "config/hosts/hosts.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
	LABEL_LIMIT = 63
};

/* docs/network.md lists these. */
static const uint16_t database_ports[] = {
	1433,			    /* SQL Server */
	1521,			    /* Oracle */
	2379,			    /* etcd */
	3306,  3307,  33060,	    /* MySQL */
	5432,  5433,  6432,  54322, /* PostgreSQL, PgBouncer, Supabase */
	5672,			    /* RabbitMQ */
	5984,			    /* CouchDB */
	6379,  6380,		    /* Redis */
	7474,  7687,		    /* Neo4j */
	8086,			    /* InfluxDB */
	8123,			    /* ClickHouse */
	9042,			    /* Cassandra */
	9092,			    /* Kafka */
	9200,  9300,		    /* Elasticsearch */
	11211,			    /* memcached */
	26257,			    /* CockroachDB */
	27017, 27018, 27019,	    /* MongoDB */
};

static const char *const local_suffixes[] = {".localhost", ".local", ".internal", ".home.arpa",
					     ".lan"};

static bool read_number(const char *text, size_t length, unsigned most, unsigned *number)
{
	if (length == 0 || length > 5 || strspn(text, DIGITS) != length)
		return false;
	*number = (unsigned)strtoul(text, NULL, 10);
	return *number <= most;
}

bool port_parse(const char *text, uint16_t *port)
{
	unsigned number;

	if (!read_number(text, strlen(text), UINT16_MAX, &number) || number == 0)
		return false;
	*port = (uint16_t)number;
	return true;
}

bool port_is_web(uint16_t port)
{
	return port == 80 || port == 443;
}

bool port_is_databases(uint16_t port)
{
	for (size_t i = 0; i < LENGTH(database_ports); i++)
		if (database_ports[i] == port)
			return true;
	return false;
}

/* A resolver takes 127.1, 2130706433 and 0x7f000001 for addresses, so they are no names. */
static bool is_name(const char *name)
{
	for (const char *label = name;;) {
		size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz" DIGITS "-_");

		if (length == 0 || length > LABEL_LIMIT || *label == '-')
			return false;
		if (label[length] != '.')
			return !label[length] && strspn(label, DIGITS) < length &&
			       !text_after(label, "0x");
		label += length + 1;
	}
}

static bool read_host(const char *text, size_t length, struct host *host)
{
	bool is_bracketed = length >= 2 && text[0] == '[' && text[length - 1] == ']';
	struct address address;

	if (is_bracketed) {
		text++;
		length -= 2;
	} else if (length > 0 && text[length - 1] == '.') {
		length--;
	}
	if (length > HOST_NAME_LIMIT)
		return false;
	*host = (struct host){0};
	for (size_t i = 0; i < length; i++)
		host->name[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 0x20 : text[i]);
	if (is_bracketed != (strchr(host->name, ':') != NULL))
		return false;
	if (!address_parse(host->name, &address))
		return is_name(host->name);
	*host = host_at(&address, 0);
	return true;
}

static size_t host_length(const char *text)
{
	const char *bracket = *text == '[' ? strchr(text, ']') : NULL;

	return bracket ? (size_t)(bracket + 1 - text) : strcspn(text, ":/");
}

static bool read_port(const char *rest, struct host *host)
{
	return !*rest || (*rest == ':' && port_parse(rest + 1, &host->port));
}

bool host_parse(const char *text, struct host *host)
{
	size_t length = host_length(text);

	return read_host(text, length, host) && read_port(text + length, host);
}

struct host host_at(const struct address *address, uint16_t port)
{
	struct host host = {.is_address = true, .address = *address, .port = port};

	address_format(address, host.name);
	return host;
}

bool host_sounds_local(const struct host *host)
{
	for (size_t i = 0; i < LENGTH(local_suffixes); i++)
		if (text_ends_with(host->name, local_suffixes[i]))
			return true;
	return !host->is_address && !strchr(host->name, '.');
}

static char *format_with_port(const struct host *host, uint16_t port)
{
	bool is_v6 = strchr(host->name, ':') != NULL;
	char suffix[sizeof(":65535")] = "";

	if (port)
		snprintf(suffix, sizeof(suffix), ":%u", port);
	return text_format(is_v6 ? "[%s]%s" : "%s%s", host->name, suffix);
}

char *host_format(const struct host *host)
{
	return format_with_port(host, host->port);
}

char *host_format_rule(const struct host *host)
{
	return format_with_port(host, port_is_web(host->port) ? 0 : host->port);
}

bool host_rule_parse(const char *text, struct host_rule *rule)
{
	const char *suffix = text_after(text, "*.");
	const char *name = suffix ? suffix : text, *rest = name + host_length(name);

	*rule = (struct host_rule){.is_suffix = suffix != NULL, .bits = ADDRESS_BITS};
	if (!read_host(name, (size_t)(rest - name), &rule->host) ||
	    (suffix && rule->host.is_address))
		return false;
	if (*rest == '/' && rule->host.is_address) {
		unsigned offset = *name == '[' ? 0 : ADDRESS_V4_OFFSET;
		size_t length = strcspn(++rest, ":");

		if (!read_number(rest, length, ADDRESS_BITS - offset, &rule->bits))
			return false;
		rule->bits += offset;
		rest += length;
	}
	return read_port(rest, &rule->host);
}

bool host_rule_covers(const struct host_rule *rule, const struct host *host)
{
	const struct host *ruled = &rule->host;

	if (ruled->is_address != host->is_address)
		return false;
	if (host->is_address)
		return address_is_v4(&host->address) == address_is_v4(&ruled->address) &&
		       address_within(&host->address, &ruled->address, rule->bits);
	if (!rule->is_suffix)
		return text_equal(host->name, ruled->name);

	size_t length = strlen(host->name), tail = strlen(ruled->name);

	return length > tail && host->name[length - tail - 1] == '.' &&
	       text_ends_with(host->name, ruled->name);
}

static bool admits_port(const struct host_rule *rule, uint16_t port)
{
	return rule->host.port ? rule->host.port == port : port_is_web(port);
}

bool host_rules_admit(const struct host_rules *rules, const struct host *host, bool exactly)
{
	ARRAY_EACH(rule, rules) {
		bool is_exact_enough = !exactly || rule->bits == ADDRESS_BITS;

		if (admits_port(rule, host->port) && is_exact_enough &&
		    host_rule_covers(rule, host))
			return true;
	}
	return false;
}

bool host_rules_cover(const struct host_rules *rules, const struct host *host)
{
	ARRAY_EACH(rule, rules)
		if (host_rule_covers(rule, host))
			return true;
	return false;
}

bool host_rules_follow(const struct host_rules *rules, const struct host *host)
{
	ARRAY_EACH(rule, rules)
		if (rule->follows_name && (!host->port || admits_port(rule, host->port)) &&
		    host_rule_covers(rule, host))
			return true;
	return false;
}
