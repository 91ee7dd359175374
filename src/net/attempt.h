/* Decides whether a connection may be made, and makes it. This blocks, and is safe in threads. */
#pragma once

#include "net/http.h"
#include "net/listeners.h"
#include "net/upstream.h"

enum attempt_verdict {
	VERDICT_REACHED,
	VERDICT_DENIED,
	VERDICT_FAILED,
};

struct attempt {
	/* What is asked for. For a forwarded port, the request is only a host. */
	enum listener_kind listener;
	struct http_request request;

	enum attempt_verdict verdict;
	int fd;				 /* if reached */
	struct bytes greeting;		 /* if reached: what to send first */
	char address[ADDRESS_TEXT_SIZE]; /* that was dialled or denied; else empty */
	char *reason;			 /* unless reached */
	char *remedy; /* if denied: the value for --allow-host that would admit it */
};

/* Denies a request that can be told from its name alone, and then gives false. It never blocks. */
bool attempt_screen(struct attempt *attempt, const struct network *network);
/* For what has passed attempt_screen. */
void attempt_open(struct attempt *attempt, const struct network *network,
		  const struct upstreams *upstreams);
void attempt_fail(struct attempt *attempt, const char *reason);
void attempt_cleanup(struct attempt *attempt);
