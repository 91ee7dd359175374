/* The only way in or out of a sandbox's own network. */
#pragma once

#include "net/attempt.h"
#include "net/tls/hand_over.h"

struct proxy {
	const struct network *network;
	const struct upstreams *upstreams;
	struct tls_helper *tls; /* for the connections to a secret's host */
	/* A listening socket, or -1. Each caller has add_admitted called anew, and gets a struct
	 * error. */
	int control;
	/* Adds to a copy of network what has been admitted since the policy was made. */
	void (*add_admitted)(struct network *network, void *context);
	/* Called for each connection once it is decided, before its client hears of that. */
	void (*note)(const struct attempt *attempt, void *context);
	/* Called whenever the command's servers that the host can reach have changed. */
	void (*note_published)(const struct port_pairs *pairs, void *context);
	void *context;
};

/*
 * Sets the sandbox's network up through net/inside.h, and serves it until stop_fd is readable. It
 * takes over the whole process, which must exit right afterwards: threads may be left.
 */
void proxy_serve(const struct proxy *proxy, int stop_fd);
