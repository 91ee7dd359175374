/*
 * One direction of a connection. It has no buffer: bytes stay in the socket that they came on until
 * the other has taken them, so a slow reader slows the writer and costs no memory. Not for threads.
 */
#pragma once

#include "net/http.h"

struct relay {
	struct bytes first;	 /* ours, sent before anything else */
	uint64_t left;		 /* to pass on; what comes after that is dropped */
	enum chunk_state chunks; /* of a body that says by itself how much more is left */
	bool awaits_response;	 /* an HTTP head comes next, and is to say "Connection: close" */
	bool is_done;
	struct lent_pipe *pipe; /* with bytes that are on their way */
};

enum relay_result {
	RELAY_WAITS, /* for one of the sockets, or it is done */
	RELAY_BUSY,  /* it could go on, and gives the others a turn */
	RELAY_BROKEN /* the source was reset */
};

/* Neither socket may block. With a source of -1, first is all that it sends. */
enum relay_result relay_pump(struct relay *relay, int source, int sink);
void relay_cleanup(struct relay *relay);

enum head_result {
	HEAD_WHOLE,
	HEAD_AWAITED,
	HEAD_TOO_LONG,
	HEAD_CUT_OFF
};

/* Looks for an HTTP head, and leaves it in the socket. *head lasts until the next call here. */
enum head_result relay_peek_head(int fd, const char **head, size_t *size);
/* Drops bytes that were looked at. */
void relay_skip(int fd, size_t size);
