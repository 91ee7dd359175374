/* Host names with ports, and the rules that admit them. Rules and requests share one parser. */
#pragma once

#include "base/text.h"
#include "config/hosts/address.h"

enum {
	HOST_NAME_LIMIT = 253
};

struct host {
	/* In lower case, without a final dot or brackets; an address is in its usual form. */
	char name[HOST_NAME_LIMIT + 1];
	bool is_address;
	struct address address;
	uint16_t port; /* 0 if none was given */
};

struct host_rule {
	struct host host;  /* without a port, it is for 80 and 443 */
	bool is_suffix;	   /* it admits what lies below the name, and not the name */
	bool follows_name; /* it also admits the private or local address that the name leads to */
	unsigned bits;	   /* of an address, how many must be equal */
};

struct host_rules {
	struct host_rule *items;
	size_t count, capacity;
};

/* 1 to 65535, in decimal. */
bool port_parse(const char *text, uint16_t *port);
/* 80 or 443. */
bool port_is_web(uint16_t port);
/* Whether a well-known database, cache or queue has it by default. */
bool port_is_databases(uint16_t port);
/* NAME, IPV4 or [IPV6], each with an optional :PORT. */
bool host_parse(const char *text, struct host *host);
struct host host_at(const struct address *address, uint16_t port);
/* Whether its name is of a kind that only a local network has: "wiki", "nas.local". */
bool host_sounds_local(const struct host *host);
/* What host_parse reads. */
char *host_format(const struct host *host) __attribute__((returns_nonnull));
/* The narrowest rule that admits it. */
char *host_format_rule(const struct host *host) __attribute__((returns_nonnull));

/* A host, *.SUFFIX, IPV4/BITS or [IPV6]/BITS, each with an optional :PORT. */
bool host_rule_parse(const char *text, struct host_rule *rule);
/* Whether the rule is for this host, whatever the ports. */
bool host_rule_covers(const struct host_rule *rule, const struct host *host);
/* With exactly, ranges of addresses do not count. */
bool host_rules_admit(const struct host_rules *rules, const struct host *host, bool exactly);

/* Whether any rule is for this host, whatever the ports. */
bool host_rules_cover(const struct host_rules *rules, const struct host *host);
/* Whether a rule that follows_name admits it. A port of 0 stands for any. */
bool host_rules_follow(const struct host_rules *rules, const struct host *host);
