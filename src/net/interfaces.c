#include "net/interfaces.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/rtnetlink.h>
#include <linux/veth.h>

#include "base/fd.h"
#include "net/inside.h"

/* From linux/ipv6_route.h, which clashes with the C library's header. */
#define ROUTE_IS_ANYCAST 0x00100000

/* A new namespace numbers its links from 1, and some kernels give it a few tunnels. */
enum {
	LOOPBACK_INDEX = 1,
	IDLE_INDEX = 100,
	IDLE_PEER_INDEX,
};

const struct address interfaces_own_v4 = {{[10] = 0xff, 0xff, 192, 0, 0, 2}};
const struct address interfaces_own_v6 = {{0xfd, 0x65, [15] = 2}};

static void add_padded(struct bytes *out, const void *data, size_t size)
{
	bytes_add(out, data, size);
	bytes_add(out, "\0\0\0", RTA_ALIGN(size) - size);
}

static void add_attribute(struct bytes *out, uint16_t type, const void *data, size_t size)
{
	bytes_add(out, &(struct rtattr){(uint16_t)RTA_LENGTH(size), type}, sizeof(struct rtattr));
	add_padded(out, data, size);
}

/* The kernel has answered by the time that send returns. Gives -1 and sets errno. */
static int ask_kernel(int netlink, uint16_t type, const struct bytes *body)
{
	const struct nlmsghdr header = {.nlmsg_len = (uint32_t)NLMSG_LENGTH(body->size),
					.nlmsg_type = type,
					.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE};
	AUTO(bytes) struct bytes message = {0};
	struct {
		struct nlmsghdr header;
		int code;
	} answer;

	bytes_add(&message, &header, sizeof(header));
	bytes_add(&message, body->data, body->size);
	if (send(netlink, message.data, message.size, 0) < 0 ||
	    recv(netlink, &answer, sizeof(answer), 0) != sizeof(answer))
		return -1;
	errno = -answer.code;
	return answer.code ? -1 : 0;
}

static int add_address(int netlink, unsigned index, const struct address *address)
{
	bool is_v4 = address_is_v4(address);
	size_t size = is_v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	const struct ifaddrmsg head = {.ifa_family = is_v4 ? AF_INET : AF_INET6,
				       .ifa_prefixlen = (uint8_t)(size * 8),
				       .ifa_flags = IFA_F_NODAD,
				       .ifa_index = index};
	AUTO(bytes) struct bytes body = {0};

	add_padded(&body, &head, sizeof(head));
	add_attribute(&body, IFA_LOCAL, address->bytes + sizeof(*address) - size, size);
	return ask_kernel(netlink, RTM_NEWADDR, &body);
}

/*
 * What leaves by the loopback comes back in. But TCP resets, and accepts, only a SYN whose route is
 * of the type "local", so with a unicast route the client is left waiting for the proxy.
 */
static int add_default_route(int netlink)
{
	const struct rtmsg head = {.rtm_family = AF_INET,
				   .rtm_table = RT_TABLE_MAIN,
				   .rtm_protocol = RTPROT_BOOT,
				   .rtm_scope = RT_SCOPE_LINK,
				   .rtm_type = RTN_UNICAST};
	AUTO(bytes) struct bytes body = {0};

	add_padded(&body, &head, sizeof(head));
	add_attribute(&body, RTA_OIF, &(int){LOOPBACK_INDEX}, sizeof(int));
	add_attribute(&body, RTA_PREFSRC, interfaces_own_v4.bytes + ADDRESS_V4_OFFSET / 8,
		      sizeof(struct in_addr));
	return ask_kernel(netlink, RTM_NEWROUTE, &body);
}

static int open_netlink(void)
{
	return inside_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
}

int interfaces_route_v4(struct error *err)
{
	AUTO(fd) int netlink = open_netlink();

	if (netlink < 0 || add_address(netlink, LOOPBACK_INDEX, &interfaces_own_v4) < 0 ||
	    add_default_route(netlink) < 0)
		return error_errno(err, "cannot give the sandbox an address and a route");
	return 0;
}

/* Programs prefer IPv6 where they find it, and not all of them try IPv4 next. */
static bool host_has_v6(void)
{
	struct ifaddrs *all;
	struct address address;
	bool found = false;

	if (getifaddrs(&all) < 0)
		return false;
	for (const struct ifaddrs *own = all; own; own = own->ifa_next)
		found |= address_from_socket(own->ifa_addr, &address) && !address_is_v4(&address) &&
			 address_classify(&address) < ADDRESS_LOOPBACK;
	freeifaddrs(all);
	return found;
}

/*
 * IPv6 turns a unicast route to the loopback into one that rejects. An anycast route does what the
 * unicast one does for IPv4, and only this ioctl can set its flag.
 */
bool interfaces_route_v6(void)
{
	struct in6_rtmsg route = {.rtmsg_type = RTN_ANYCAST,
				  .rtmsg_flags = RTF_UP | ROUTE_IS_ANYCAST,
				  .rtmsg_ifindex = LOOPBACK_INDEX};

	if (!host_has_v6())
		return false;

	AUTO(fd) int netlink = open_netlink();
	AUTO(fd) int any = inside_socket(AF_INET6, SOCK_DGRAM, 0);

	return netlink >= 0 && any >= 0 &&
	       add_address(netlink, LOOPBACK_INDEX, &interfaces_own_v6) == 0 &&
	       ioctl(any, SIOCADDRT, &route) == 0;
}

static void add_link(struct bytes *out, int index, const char *name, unsigned flags)
{
	const struct ifinfomsg head = {.ifi_index = index, .ifi_flags = flags, .ifi_change = flags};

	add_padded(out, &head, sizeof(head));
	add_attribute(out, IFLA_IFNAME, name, strlen(name) + 1);
	/* By default there is a queue for each processor, and each costs time to make. */
	add_attribute(out, IFLA_NUM_TX_QUEUES, &(uint32_t){1}, sizeof(uint32_t));
	add_attribute(out, IFLA_NUM_RX_QUEUES, &(uint32_t){1}, sizeof(uint32_t));
}

void interfaces_add_idle_link(void)
{
	AUTO(fd) int netlink = open_netlink();
	AUTO(bytes) struct bytes pair = {0};
	AUTO(bytes) struct bytes kind = {0};
	AUTO(bytes) struct bytes data = {0};
	AUTO(bytes) struct bytes peer = {0};

	add_link(&peer, IDLE_PEER_INDEX, "peer0", 0);
	add_attribute(&data, VETH_INFO_PEER, peer.data, peer.size);
	add_attribute(&kind, IFLA_INFO_KIND, "veth", sizeof("veth"));
	add_attribute(&kind, IFLA_INFO_DATA, data.data, data.size);
	add_link(&pair, IDLE_INDEX, "eth0", IFF_UP);
	add_attribute(&pair, IFLA_LINKINFO, kind.data, kind.size);
	/* The peer cannot be up before the pair exists. */
	bytes_truncate(&peer, 0);
	add_link(&peer, IDLE_PEER_INDEX, "peer0", IFF_UP);
	if (ask_kernel(netlink, RTM_NEWLINK, &pair) == 0 &&
	    ask_kernel(netlink, RTM_SETLINK, &peer) == 0)
		add_address(netlink, IDLE_INDEX, &interfaces_own_v4);
}
