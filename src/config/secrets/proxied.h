/* Secrets that stay in the proxy: the sandbox has a placeholder, and one host gets the value. */
#pragma once

#include "base/error.h"
#include "config/hosts/hosts.h"

enum {
	PROXIED_LIMIT = 256,
	/* A shorter value would turn up in replies by chance, and be replaced there. */
	PROXIED_VALUE_LEAST = 8,
	PROXIED_VALUE_MOST = 8 << 10
};

struct secret_host {
	struct host host;  /* with a port */
	bool allows_plain; /* the value may go there without TLS */
};

/* A secret that is meant for several hosts has one of these for each. */
struct proxied_secret {
	char *name, *value;
	char *placeholder;     /* as long as the value */
	struct secret_host to; /* its port is 0 if the secret goes nowhere */
};

struct proxied_secrets {
	struct proxied_secret *items;
	size_t count, capacity;
};

/*
 * Reads NAME@HOST[:PORT], where HOST may have http:// or https:// before it. An error never quotes
 * text, which may be a value that was typed by mistake.
 */
MUST_CHECK int proxied_parse(const char *text, char **name, struct secret_host *to,
			     struct error *err);
/* Checks the value of an option, if that is secret or agent-key. */
MUST_CHECK int proxied_check(const char *key, const char *value, struct error *err);
/* Plain HTTP is for a host that was named with http://, and for this machine. */
struct secret_host secret_host_at(const struct host *host, bool is_http_url);
/* Equal names and ports, where all the names of this machine's loopback are one. */
bool secret_host_is(const struct secret_host *to, const struct host *host);
/* Puts the placeholder wherever data has a value. Gives whether it had one. */
bool proxied_conceal(const struct proxied_secrets *secrets, char *data, size_t size);
void proxied_secrets_cleanup(struct proxied_secrets *secrets);
