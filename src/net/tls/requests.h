/* Passes the command's requests on, with each secret in place of its placeholder in their fields.
 */
#pragma once

#include "net/tls/exchange.h"
#include "net/tls/message.h"

struct requests {
	struct exchange *exchange;
	struct outlet *outlet;
	struct message_reader reader;
	bool asks_for_websocket;
	char *problem; /* why a request that could be read was refused; else NULL */
};

void requests_begin(struct requests *requests, struct exchange *exchange, struct outlet *outlet);
/* Adds to the outlet. Gives false at a request that is not passed on. */
MUST_CHECK bool requests_feed(struct requests *requests, const char *data, size_t size);
void requests_cleanup(struct requests *requests);
