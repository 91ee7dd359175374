/* A host has one form, no name is an address in disguise, and the rule that we suggest fits. */
#include <arpa/inet.h>

#include "config/hosts/hostsets.h"
#include "fuzz.h"

static void check_host(struct host *host)
{
	struct host_rule rule;
	struct host again;

	host->port = host->port ? host->port : 443;

	AUTO(mem) char *text = host_format(host);
	AUTO(mem) char *suggestion = host_format_rule(host);
	bool parses = host_parse(text, &again) && host_rule_parse(suggestion, &rule);

	assert(parses && text_equal(again.name, host->name) && again.port == host->port);
	assert(host_rules_admit(&(struct host_rules){&rule, 1, 1}, host, true));
	assert(host->is_address || !inet_aton(host->name, &(struct in_addr){0}));
	assert(!host->is_address || address_classify(&host->address) < ADDRESS_CLASS_COUNT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(mem) char *text = fuzz_text(data, size);
	struct host_rules rules = {0};
	struct error err;
	struct host host;

	if (host_parse(text, &host))
		check_host(&host);
	best_effort(hostsets_expand(text, &rules, &err)); /* most inputs are refused */
	ARRAY_EACH(rule, &rules)
		assert(host_rule_covers(rule, &rule->host) == !rule->is_suffix);
	free(rules.items);
	return 0;
}
