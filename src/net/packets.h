/*
 * The first packet of each connection that the command opens, and the answers to it. Only the
 * sandbox's kernel makes these packets: the command has no raw socket in this namespace.
 */
#pragma once

#include "base/error.h"
#include "config/hosts/address.h"

/* A connection that the command has asked for. */
struct flow {
	struct address source, destination;
	uint16_t source_port, port;
	uint32_t sequence; /* of its SYN; a repeated SYN has the same */
};

enum packet_socket {
	PACKETS_TCP_V4,
	PACKETS_TCP_V6,
	PACKETS_UDP_V4, /* for IPv6 the kernel refuses datagrams by itself */
	PACKETS_SOCKET_COUNT
};

struct packets {
	int sockets[PACKETS_SOCKET_COUNT]; /* -1 where there is none */
};

enum packet_news {
	PACKET_NONE,
	PACKET_DEALT_WITH,
	PACKET_OPENS,	/* a SYN for an address that is not the sandbox's */
	PACKET_KNOCKS,	/* a SYN for one that is */
	PACKET_REFUSED, /* the kernel's reset: nothing listens on flow.port of its loopback */
};

MUST_CHECK int packets_open(struct packets *packets, struct error *err);
/* A socket of the sandbox's that hears nothing. If it listens, a SYN for it draws no answer. */
int packets_deaf_socket(int family);
/* Reads one packet. A datagram is answered with "port unreachable", so that QUIC gives up. */
enum packet_news packets_read(const struct packets *packets, enum packet_socket which,
			      struct flow *flow);
/* The client's connect fails with ECONNREFUSED. */
void packets_refuse(const struct packets *packets, const struct flow *flow);
/*
 * Gives a socket that is connecting to the client in the name of its destination. The client is
 * still connecting too, and TCP joins the two ("simultaneous open"). On failure, -1 and errno.
 */
int packets_join(const struct flow *flow);
