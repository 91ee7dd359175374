/* IP addresses, and what kind of place each leads to. */
#pragma once

#include <netinet/in.h>

#include "base/mem.h"

/* An IPv4 address is held as ::ffff:a.b.c.d, so that it has one form only. */
struct address {
	uint8_t bytes[16];
};

enum address_class {
	ADDRESS_PUBLIC,
	ADDRESS_PRIVATE,
	ADDRESS_RESERVED,
	/* From here on, no range admits it: a rule must name the very address. */
	ADDRESS_LOOPBACK,
	ADDRESS_OWN, /* of one of this machine's interfaces; address_classify cannot tell */
	ADDRESS_LINK_LOCAL,
	ADDRESS_METADATA,
	ADDRESS_CLASS_COUNT
};

enum {
	ADDRESS_BITS = 128,
	ADDRESS_V4_OFFSET = 96,
	ADDRESS_TEXT_SIZE = INET6_ADDRSTRLEN
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* "a private address" */
extern const char *const address_class_texts[ADDRESS_CLASS_COUNT];

/* Takes four decimal parts, or IPv6 without brackets or a zone. */
bool address_parse(const char *text, struct address *address);
const char *address_format(const struct address *address, char text[ADDRESS_TEXT_SIZE]);
bool address_is_v4(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);
/* 127.0.0.0/8 or ::1. */
bool address_is_loopback(const struct address *address);
/* Whether the first bits are equal. */
bool address_within(const struct address *address, const struct address *range, unsigned bits);
enum address_class address_classify(const struct address *address);
/* Gives false for NULL and for other families. */
bool address_from_socket(const struct sockaddr *from, struct address *address);
/* Gives the size of what it filled. */
socklen_t address_to_socket(const struct address *address, uint16_t port, union socket_address *to);
