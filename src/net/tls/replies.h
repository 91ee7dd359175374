/* Passes a server's replies on, with a placeholder wherever they have a secret. */
#pragma once

#include <zlib.h>

#include "net/tls/exchange.h"
#include "net/tls/frames.h"
#include "net/tls/message.h"

enum replies_state {
	REPLIES_HTTP,
	REPLIES_WEBSOCKET,
	REPLIES_OVER /* the last one has been passed on */
};

struct replies {
	struct exchange *exchange;
	struct outlet *outlet;
	enum replies_state state;
	const char *problem; /* why a reply was not passed on; NULL if the client has gone */

	struct message_reader reader;
	struct spellings spellings;
	struct scrubber scrubber;
	struct frames frames;
	bool is_chunked; /* on its way to the client */
	enum {
		BODY_AS_IT_IS,
		BODY_PACKED,
		BODY_UNPACKED /* it was packed, and may end here */
	} body;
	z_stream unpacker;
};

void replies_begin(struct replies *replies, struct exchange *exchange, struct outlet *outlet);
/* Adds to the outlet, and flushes that where it would grow large. */
MUST_CHECK bool replies_feed(struct replies *replies, const char *data, size_t size);
/* At the end of the server's data. Gives false if that cuts a reply short. */
MUST_CHECK bool replies_finish(struct replies *replies);
void replies_cleanup(struct replies *replies);
