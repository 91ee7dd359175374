/* Decides whether a connection may be made, and makes it. This blocks, and is safe in threads. */
#pragma once

#include "net/listeners.h"
#include "net/http.h"
#include "net/upstream.h"

enum verdict {
	VERDICT_REACHED,
	VERDICT_DENIED,
	VERDICT_FAILED,
};

struct passage {
	/* What is asked for. For a forwarded port, the request is only a host. */
	enum door_kind door;
	struct http_request request;

	enum verdict verdict;
	int fd;				 /* if reached */
	struct bytes greeting;		 /* if reached: what to send first */
	char address[ADDRESS_TEXT_SIZE]; /* that was dialled or denied; else empty */
	char *reason;			 /* unless reached */
	char *remedy; /* if denied: the value for --allow-host that would admit it */
};

/* Denies a request that can be told from its name alone, and then gives false. It never blocks. */
bool passage_screen(struct passage *passage, const struct network *network);
/* For what has passed passage_screen. */
void passage_open(struct passage *passage, const struct network *network,
		  const struct upstreams *upstreams);
void passage_fail(struct passage *passage, const char *reason);
void passage_cleanup(struct passage *passage);
