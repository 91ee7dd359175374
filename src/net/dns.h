/* DNS messages (RFC 1035), as far as a small name server needs them. A query is untrusted. */
#pragma once

#include "config/hosts/hosts.h"

struct dns_question {
	struct host host; /* its name is empty if it is no host name */
	uint16_t type;
	size_t size; /* of the query, up to the end of the question */
};

/* Gives false for what is no query with one question. */
bool dns_read_question(const struct bytes *query, struct dns_question *question);
/* Starts a reply that has no answers yet. code is an ns_rcode. */
void dns_begin_reply(struct bytes *reply, const struct bytes *query,
		     const struct dns_question *question, int code);
void dns_add_address(struct bytes *reply, const struct address *address);
/* Leaves the answers of a reply out that is too large for a datagram, and says so in it. */
void dns_fit_datagram(struct bytes *reply, const struct dns_question *question);
