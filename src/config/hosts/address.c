#include "config/hosts/address.h"

#include <arpa/inet.h>
#include <string.h>

#define V4(a, b, c, d, bits) {{[10] = 0xff, 0xff, a, b, c, d}}, ADDRESS_V4_OFFSET + (bits)
#define V6(bits, ...) {{__VA_ARGS__}}, bits

const char *const address_class_texts[ADDRESS_CLASS_COUNT] = {
	[ADDRESS_PUBLIC] = "a public address",
	[ADDRESS_PRIVATE] = "a private address",
	[ADDRESS_RESERVED] = "a reserved address",
	[ADDRESS_LOOPBACK] = "a loopback address",
	[ADDRESS_OWN] = "an address of this machine",
	[ADDRESS_LINK_LOCAL] = "a link-local address",
	[ADDRESS_METADATA] = "a cloud metadata address",
};

/* The first that fits counts, and what none fits is reserved. */
static const struct {
	struct address start;
	unsigned bits;
	enum address_class class;
} ranges[] = {
	{V4(169, 254, 169, 254, 32), ADDRESS_METADATA},
	{V4(169, 254, 170, 0, 24), ADDRESS_METADATA},	/* AWS, for containers */
	{V4(100, 100, 100, 200, 32), ADDRESS_METADATA}, /* Alibaba */
	{V4(168, 63, 129, 16, 32), ADDRESS_METADATA},	/* Azure */
	{V4(192, 0, 0, 192, 32), ADDRESS_METADATA},	/* Oracle */
	{V4(0, 0, 0, 0, 32), ADDRESS_LOOPBACK},		/* to dial it is to dial this machine */
	{V4(127, 0, 0, 0, 8), ADDRESS_LOOPBACK},
	{V4(169, 254, 0, 0, 16), ADDRESS_LINK_LOCAL},
	{V4(10, 0, 0, 0, 8), ADDRESS_PRIVATE},
	{V4(100, 64, 0, 0, 10), ADDRESS_PRIVATE},
	{V4(172, 16, 0, 0, 12), ADDRESS_PRIVATE},
	{V4(192, 168, 0, 0, 16), ADDRESS_PRIVATE},
	{V4(0, 0, 0, 0, 8), ADDRESS_RESERVED},
	{V4(192, 0, 0, 0, 24), ADDRESS_RESERVED},
	{V4(192, 0, 2, 0, 24), ADDRESS_RESERVED},
	{V4(192, 88, 99, 0, 24), ADDRESS_RESERVED},
	{V4(198, 18, 0, 0, 15), ADDRESS_RESERVED},
	{V4(198, 51, 100, 0, 24), ADDRESS_RESERVED},
	{V4(203, 0, 113, 0, 24), ADDRESS_RESERVED},
	{V4(224, 0, 0, 0, 3), ADDRESS_RESERVED},
	{V4(0, 0, 0, 0, 0), ADDRESS_PUBLIC},

	{V6(32, 0xfd, 0x00, 0x0e, 0xc2), ADDRESS_METADATA}, /* AWS */
	{V6(64, 0xfd, 0x20, 0x00, 0xce), ADDRESS_METADATA}, /* Google */
	{V6(127, 0), ADDRESS_LOOPBACK},
	{V6(10, 0xfe, 0x80), ADDRESS_LINK_LOCAL},
	{V6(10, 0xfe, 0xc0), ADDRESS_PRIVATE},
	{V6(7, 0xfc), ADDRESS_PRIVATE},
	{V6(23, 0x20, 0x01), ADDRESS_RESERVED}, /* Teredo among others */
	{V6(32, 0x20, 0x01, 0x0d, 0xb8), ADDRESS_RESERVED},
	{V6(16, 0x20, 0x02), ADDRESS_RESERVED}, /* 6to4 */
	{V6(20, 0x3f, 0xff), ADDRESS_RESERVED},
	{V6(3, 0x20), ADDRESS_PUBLIC},
};

static const struct address v4_prefix = {{[10] = 0xff, 0xff}};
static const struct address nat64_prefix = {{0x00, 0x64, 0xff, 0x9b}};

static struct address from_v4(const void *four_bytes)
{
	struct address address = v4_prefix;

	memcpy(address.bytes + ADDRESS_V4_OFFSET / 8, four_bytes, 4);
	return address;
}

bool address_parse(const char *text, struct address *address)
{
	struct in_addr v4;

	if (inet_pton(AF_INET, text, &v4) != 1)
		return inet_pton(AF_INET6, text, address->bytes) == 1;
	*address = from_v4(&v4);
	return true;
}

const char *address_format(const struct address *address, char text[ADDRESS_TEXT_SIZE])
{
	if (address_is_v4(address))
		inet_ntop(AF_INET, address->bytes + ADDRESS_V4_OFFSET / 8, text, ADDRESS_TEXT_SIZE);
	else
		inet_ntop(AF_INET6, address->bytes, text, ADDRESS_TEXT_SIZE);
	return text;
}

bool address_is_v4(const struct address *address)
{
	return address_within(address, &v4_prefix, ADDRESS_V4_OFFSET);
}

bool address_equal(const struct address *a, const struct address *b)
{
	return address_within(a, b, ADDRESS_BITS);
}

bool address_is_loopback(const struct address *address)
{
	static const struct address v4 = {{[10] = 0xff, 0xff, IN_LOOPBACKNET}}, v6 = {{[15] = 1}};

	return address_within(address, &v4, ADDRESS_V4_OFFSET + 8) || address_equal(address, &v6);
}

bool address_within(const struct address *address, const struct address *range, unsigned bits)
{
	unsigned whole = bits / 8, rest = bits % 8;

	return memcmp(address->bytes, range->bytes, whole) == 0 &&
	       (rest == 0 || (address->bytes[whole] ^ range->bytes[whole]) >> (8 - rest) == 0);
}

enum address_class address_classify(const struct address *address)
{
	/* A NAT64 gateway passes it on to the IPv4 address at its end. */
	struct address real = address_within(address, &nat64_prefix, ADDRESS_V4_OFFSET)
				      ? from_v4(address->bytes + ADDRESS_V4_OFFSET / 8)
				      : *address;

	for (size_t i = 0; i < LENGTH(ranges); i++)
		if (address_within(&real, &ranges[i].start, ranges[i].bits))
			return ranges[i].class;
	return ADDRESS_RESERVED;
}

bool address_from_socket(const struct sockaddr *from, struct address *address)
{
	if (from && from->sa_family == AF_INET)
		*address = from_v4(&((const struct sockaddr_in *)from)->sin_addr);
	else if (from && from->sa_family == AF_INET6)
		memcpy(address, &((const struct sockaddr_in6 *)from)->sin6_addr, sizeof(*address));
	else
		return false;
	return true;
}

socklen_t address_to_socket(const struct address *address, uint16_t port, union socket_address *to)
{
	if (address_is_v4(address)) {
		to->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
		memcpy(&to->v4.sin_addr, address->bytes + ADDRESS_V4_OFFSET / 8, 4);
		return sizeof(to->v4);
	}
	to->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
	memcpy(&to->v6.sin6_addr, address, sizeof(*address));
	return sizeof(to->v6);
}
