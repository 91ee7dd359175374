/* Finds the payloads in what a WebSocket's server sends, and has those scrubbed. */
#pragma once

#include "net/tls/scrub.h"

enum {
	FRAME_HEADER_MOST = 10
};

struct frames {
	uint8_t header[FRAME_HEADER_MOST];
	size_t header_size; /* so far */
	uint64_t left;	    /* of the payload */
};

/* Gives false at a frame that is masked or compressed, which no server may send here. */
MUST_CHECK bool frames_feed(struct frames *frames, struct scrubber *scrubber, const char *data,
			    size_t size, struct bytes *out);
