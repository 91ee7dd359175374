#include "net/packets.h"

#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/fd.h"
#include "net/inside.h"
#include "net/interfaces.h"

enum {
	KEPT_BYTES = 128, /* of a packet: its headers */
	HOPS = 64,
	BACKLOG_BYTES = 4 << 20,
	REPAIR_OFF_QUIETLY = -1,
};

/*
 * Every segment on the loopback passes by. This keeps a SYN, and the reset that answers a SYN,
 * which has an ACK and the sequence number 0. It starts with the length of the IP header in X.
 */
#define KEEP_FIRST_SEGMENTS                                                                        \
	BPF_STMT(BPF_LD | BPF_B | BPF_IND, 13),                                                    \
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK | TH_RST),                     \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_SYN, 3, 0),                                 \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TH_RST | TH_ACK, 0, 3),                        \
		BPF_STMT(BPF_LD | BPF_W | BPF_IND, 4),                                             \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),                                      \
		BPF_STMT(BPF_RET | BPF_K, KEPT_BYTES), BPF_STMT(BPF_RET | BPF_K, 0)

static struct sock_filter tcp_v4_filter[] = {BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
					     KEEP_FIRST_SEGMENTS};
/* A raw socket of IPv6 is given no IP header. */
static struct sock_filter tcp_v6_filter[] = {BPF_STMT(BPF_LDX | BPF_IMM, 0), KEEP_FIRST_SEGMENTS};
/* This keeps what is not for 127.0.0.0/8. */
static struct sock_filter udp_filter[] = {
	BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(struct iphdr, daddr)),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IN_LOOPBACKNET, 1, 0),
	BPF_STMT(BPF_RET | BPF_K, KEPT_BYTES), BPF_STMT(BPF_RET | BPF_K, 0)};

static const struct {
	int family, protocol;
	struct sock_fprog filter;
} kinds[PACKETS_SOCKET_COUNT] = {
	[PACKETS_TCP_V4] = {AF_INET, IPPROTO_TCP, {LENGTH(tcp_v4_filter), tcp_v4_filter}},
	[PACKETS_TCP_V6] = {AF_INET6, IPPROTO_TCP, {LENGTH(tcp_v6_filter), tcp_v6_filter}},
	[PACKETS_UDP_V4] = {AF_INET, IPPROTO_UDP, {LENGTH(udp_filter), udp_filter}},
};

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

/* The answers go out on the same socket, with an IP header of our own. */
static int open_raw(enum packet_socket which)
{
	AUTO(fd) int fd = inside_socket(kinds[which].family, SOCK_RAW, kinds[which].protocol);
	const struct sock_fprog *filter = &kinds[which].filter;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, filter, sizeof(*filter)) < 0 ||
	    set_option(fd, SOL_SOCKET, SO_RCVBUF, BACKLOG_BYTES) < 0)
		return -1;
	if (kinds[which].family == AF_INET)
		return set_option(fd, IPPROTO_IP, IP_HDRINCL, 1) < 0 ? -1 : fd_take(&fd);
	if (set_option(fd, IPPROTO_IPV6, IPV6_HDRINCL, 1) < 0 ||
	    set_option(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1) < 0)
		return -1;
	return fd_take(&fd);
}

/* A socket that may take an address which is not the sandbox's. */
static int open_transparent(int family)
{
	AUTO(fd) int fd = inside_stream_socket(family);

	if (fd < 0 || set_option(fd, IPPROTO_IP, IP_TRANSPARENT, 1) < 0)
		return -1;
	return fd_take(&fd);
}

int packets_deaf_socket(int family)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog filter = {1, &drop};
	AUTO(fd) int fd = inside_stream_socket(family);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0)
		return -1;
	return fd_take(&fd);
}

int packets_open(struct packets *packets, struct error *err)
{
	for (enum packet_socket which = 0; which < PACKETS_SOCKET_COUNT; which++) {
		packets->sockets[which] = open_raw(which);
		if (packets->sockets[which] < 0 &&
		    !(which == PACKETS_TCP_V6 && errno == EAFNOSUPPORT))
			return error_errno(err,
					   "cannot open a raw socket in the sandbox's network");
	}

	/* Better to fail now than at each connection. */
	AUTO(fd) int trial = open_transparent(AF_INET);

	return trial < 0 ? error_errno(err, "cannot open a transparent socket in the sandbox") : 0;
}

/* The Internet checksum of RFC 1071, in network order. size is even. */
static uint16_t checksum(const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint32_t sum = 0;

	for (size_t i = 0; i + 1 < size; i += 2)
		sum += (uint32_t)(bytes[i] << 8 | bytes[i + 1]);
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return htons((uint16_t)~sum);
}

static void add_address(struct bytes *out, const struct address *address)
{
	size_t skipped = address_is_v4(address) ? ADDRESS_V4_OFFSET / 8 : 0;

	bytes_add(out, address->bytes + skipped, sizeof(*address) - skipped);
}

/* Sends payload to the flow's client, as if from its destination. */
static void send_back(int fd, const struct flow *flow, uint8_t protocol,
		      const struct bytes *payload)
{
	/* The kernel fills in the length and the checksum of IPv4. */
	const struct iphdr v4 = {.version = 4, .ihl = 5, .ttl = HOPS, .protocol = protocol};
	const struct ip6_hdr v6 = {.ip6_flow = htonl(6U << 28),
				   .ip6_plen = htons((uint16_t)payload->size),
				   .ip6_nxt = protocol,
				   .ip6_hlim = HOPS};
	AUTO(bytes) struct bytes packet = {0};
	union socket_address to;
	socklen_t size = address_to_socket(&flow->source, 0, &to);

	if (address_is_v4(&flow->source))
		bytes_add(&packet, &v4, offsetof(struct iphdr, saddr));
	else
		bytes_add(&packet, &v6, offsetof(struct ip6_hdr, ip6_src));
	add_address(&packet, &flow->destination);
	add_address(&packet, &flow->source);
	bytes_add(&packet, payload->data, payload->size);
	sendto(fd, packet.data, packet.size, 0, &to.any, size);
}

void packets_refuse(const struct packets *packets, const struct flow *flow)
{
	struct tcphdr reset = {.th_sport = htons(flow->port),
			       .th_dport = htons(flow->source_port),
			       .th_ack = htonl(flow->sequence + 1),
			       .th_off = sizeof(reset) / 4,
			       .th_flags = TH_RST | TH_ACK};
	const uint16_t pseudo_header[] = {htons(IPPROTO_TCP), htons(sizeof(reset))};
	AUTO(bytes) struct bytes summed = {0};
	bool is_v4 = address_is_v4(&flow->source);

	add_address(&summed, &flow->destination);
	add_address(&summed, &flow->source);
	bytes_add(&summed, pseudo_header, sizeof(pseudo_header));
	bytes_add(&summed, &reset, sizeof(reset));
	reset.th_sum = checksum(summed.data, summed.size);
	send_back(packets->sockets[is_v4 ? PACKETS_TCP_V4 : PACKETS_TCP_V6], flow, IPPROTO_TCP,
		  &(struct bytes){.data = (char *)&reset, .size = sizeof(reset)});
}

/* quoted is the datagram's IP and UDP headers. */
static void refuse_datagram(int fd, const struct flow *flow, const void *quoted, size_t size)
{
	const struct icmphdr head = {.type = ICMP_DEST_UNREACH, .code = ICMP_PORT_UNREACH};
	AUTO(bytes) struct bytes message = {0};

	bytes_add(&message, &head, sizeof(head));
	bytes_add(&message, quoted, size);

	uint16_t sum = checksum(message.data, message.size);

	memcpy(message.data + offsetof(struct icmphdr, checksum), &sum, sizeof(sum));
	send_back(fd, flow, IPPROTO_ICMP, &message);
}

struct packet {
	uint8_t data[KEPT_BYTES];
	size_t size, ip_header_size;
};

static bool receive(int fd, struct packet *packet, struct flow *flow)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	} control = {0};
	union socket_address from;
	struct msghdr message = {.msg_name = &from,
				 .msg_namelen = sizeof(from),
				 .msg_iov = &(struct iovec){packet->data, sizeof(packet->data)},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	ssize_t size = recvmsg(fd, &message, 0);

	if (size < 0 || !address_from_socket(&from.any, &flow->source))
		return false;
	packet->size = (size_t)size;
	flow->destination = flow->source;
	if (from.any.sa_family == AF_INET6) {
		memcpy(&flow->destination, CMSG_DATA(&control.header), sizeof(flow->destination));
		return true;
	}
	packet->ip_header_size = (size_t)(packet->data[0] & 0xf) * 4;
	memcpy(flow->destination.bytes + ADDRESS_V4_OFFSET / 8,
	       packet->data + offsetof(struct iphdr, daddr), sizeof(struct in_addr));
	return true;
}

static bool is_sandboxes_own(const struct address *address)
{
	return address_is_loopback(address) || address_equal(address, &interfaces_own_v4) ||
	       address_equal(address, &interfaces_own_v6);
}

enum packet_news packets_read(const struct packets *packets, enum packet_socket which,
			      struct flow *flow)
{
	enum {
		UDP_HEADER_SIZE = 8
	};
	struct packet packet = {0};
	struct tcphdr tcp;

	if (!receive(packets->sockets[which], &packet, flow))
		return PACKET_NONE;

	bool leaves = !is_sandboxes_own(&flow->destination);

	if (which == PACKETS_UDP_V4) {
		if (leaves)
			refuse_datagram(packets->sockets[which], flow, packet.data,
					packet.ip_header_size + UDP_HEADER_SIZE);
		return PACKET_DEALT_WITH;
	}
	memcpy(&tcp, packet.data + packet.ip_header_size, sizeof(tcp));
	if (tcp.th_flags & TH_RST) {
		flow->port = ntohs(tcp.th_sport);
		return address_is_loopback(&flow->source) && !leaves ? PACKET_REFUSED
								     : PACKET_DEALT_WITH;
	}
	flow->source_port = ntohs(tcp.th_sport);
	flow->port = ntohs(tcp.th_dport);
	flow->sequence = ntohl(tcp.th_seq);
	return leaves ? PACKET_OPENS : PACKET_KNOCKS;
}

/*
 * In repair mode a bind conflicts with nothing, not even with a server of the command's on that
 * port of every address. SO_REUSEADDR lets such a server start later.
 */
int packets_join(const struct flow *flow)
{
	AUTO(fd) int fd = open_transparent(address_is_v4(&flow->source) ? AF_INET : AF_INET6);
	union socket_address here, there;
	socklen_t size = address_to_socket(&flow->destination, flow->port, &here);

	address_to_socket(&flow->source, flow->source_port, &there);
	if (fd < 0 || set_option(fd, IPPROTO_TCP, TCP_REPAIR, 1) < 0 ||
	    bind(fd, &here.any, size) < 0 ||
	    set_option(fd, IPPROTO_TCP, TCP_REPAIR, REPAIR_OFF_QUIETLY) < 0 ||
	    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) < 0)
		return -1;
	if (connect(fd, &there.any, size) < 0 && errno != EINPROGRESS)
		return -1;
	return fd_take(&fd);
}
