/* The proxies that the user's own environment names, through which ours goes out. */
#pragma once

#include "base/error.h"
#include "config/hosts/hosts.h"

struct upstream {
	struct host host; /* its port is 0 if there is none */
	bool is_socks;
	char *user, *password; /* both NULL if there is no login */
	char *fields;	       /* for each HTTP request: empty, or a Proxy-Authorization line */
};

struct upstreams {
	struct upstream plain, tunnels;
	struct host_rules exempt; /* NO_PROXY; a name covers what lies below it too */
};

/* env holds NAME=VALUE. An error never quotes a value, which may hold a password. */
MUST_CHECK int upstreams_read(struct upstreams *upstreams, const struct strings *env,
			      struct error *err);
/* NULL if host is to be dialled directly. */
const struct upstream *upstreams_choose(const struct upstreams *upstreams, const struct host *host,
					bool is_tunnel);
bool upstreams_exist(const struct upstreams *upstreams);
void upstreams_cleanup(struct upstreams *upstreams);
