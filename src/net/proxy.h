/* The only way in or out of a sandbox's own network: an HTTP proxy, and forwarded ports. */
#pragma once

#include "net/attempt.h"

struct proxy {
	const struct network *network;
	const struct upstreams *upstreams;
	/* Called for each connection once it is decided, before its client hears of that. */
	void (*note)(const struct attempt *attempt, void *context);
	void *context;
};

/*
 * Takes the listeners from channel, and serves them until stop_fd is readable. It takes over the
 * whole process, which must exit right afterwards: threads may be left.
 */
void proxy_serve(const struct proxy *proxy, int channel, int stop_fd);
