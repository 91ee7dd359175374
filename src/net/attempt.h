/* Decides whether a connection may be made, and makes it. This blocks, and is safe in threads. */
#pragma once

#include "net/http.h"
#include "net/listeners.h"
#include "net/upstream.h"

/* What a decision rests on. Neither part changes or goes while the proxy runs. */
struct ways_out {
	const struct network *network;
	const struct upstreams *upstreams;
};

enum attempt_verdict {
	VERDICT_REACHED,
	VERDICT_DENIED,
	VERDICT_FAILED,
	VERDICT_AWAITS_REQUEST, /* plain HTTP, which the user's proxy takes only request by request
				 */
};

struct attempt {
	/* What is asked for. Except by WAY_PROXY, the request is only a host. */
	enum way way;
	struct http_request request;
	bool is_resolved; /* the command has looked the name up itself, and has chosen: */
	struct address chosen;
	struct ways_out ways_out;

	enum attempt_verdict verdict;
	int fd;				 /* if reached */
	struct bytes greeting;		 /* if reached: what to send first */
	char address[ADDRESS_TEXT_SIZE]; /* that was dialled or denied; else empty */
	char *reason;			 /* if denied or failed */
	char *remedy; /* if denied: the value for --allow-host that would admit it */
};

/* Fills in what is asked for, from the destination of a SYN. */
void attempt_aim(struct attempt *attempt, const struct address *address, uint16_t port);
/* Denies a request that can be told from its name alone, and then gives false. It never blocks. */
bool attempt_screen(struct attempt *attempt);
/* For what has passed attempt_screen. */
void attempt_open(struct attempt *attempt);
void attempt_fail(struct attempt *attempt, const char *reason);
void attempt_cleanup(struct attempt *attempt);
