#include "net/servers.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>

#include "base/fd.h"
#include "net/dial.h"
#include "net/inside.h"

int servers_open_inside(void)
{
	return inside_socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
}

int servers_open_outside(void)
{
	return socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

static bool serves_localhost(const struct inet_diag_msg *server)
{
	static const struct address any_v4 = {{[10] = 0xff, 0xff}}, any_v6 = {{0}};
	struct address address = any_v4;

	if (server->idiag_family == AF_INET)
		memcpy(address.bytes + ADDRESS_V4_OFFSET / 8, server->id.idiag_src,
		       sizeof(struct in_addr));
	else
		memcpy(address.bytes, server->id.idiag_src, sizeof(address));
	return address_equal(&address, &any_v4) || address_equal(&address, &any_v6) ||
	       dial_is_localhost(&address);
}

/* The kernel makes each part of its answer while the one before is read, so this never waits. */
static int read_servers(int fd, struct ports *ports)
{
	for (;;) {
		union {
			struct nlmsghdr first;
			char room[32 << 10];
		} part;
		ssize_t left = recv(fd, &part, sizeof(part), 0);

		if (left <= 0)
			return -1;
		for (struct nlmsghdr *at = &part.first; NLMSG_OK(at, left);
		     at = NLMSG_NEXT(at, left)) {
			const struct inet_diag_msg *server = NLMSG_DATA(at);

			if (at->nlmsg_type == NLMSG_DONE || at->nlmsg_type == NLMSG_ERROR) {
				errno = -*(const int *)NLMSG_DATA(at);
				return errno ? -1 : 0;
			}
			if (serves_localhost(server))
				ports_add(ports, ntohs(server->id.idiag_sport));
		}
	}
}

int servers_list(int fd, struct ports *ports)
{
	static const uint8_t families[] = {AF_INET, AF_INET6};

	for (size_t i = 0; i < LENGTH(families); i++) {
		const struct {
			struct nlmsghdr header;
			struct inet_diag_req_v2 wish;
		} request = {{.nlmsg_len = sizeof(request),
			      .nlmsg_type = SOCK_DIAG_BY_FAMILY,
			      .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
			     {.sdiag_family = families[i],
			      .sdiag_protocol = IPPROTO_TCP,
			      .idiag_states = 1 << TCP_LISTEN}};

		if (send(fd, &request, sizeof(request), 0) < 0 || read_servers(fd, ports) < 0)
			return -1;
	}
	return 0;
}

int servers_watch_closes(void)
{
	const struct sockaddr_nl groups = {.nl_family = AF_NETLINK,
					   .nl_groups = 1 << (SKNLGRP_INET_TCP_DESTROY - 1) |
							1 << (SKNLGRP_INET6_TCP_DESTROY - 1)};
	AUTO(fd) int fd = servers_open_inside();

	if (fd < 0 || bind(fd, (const struct sockaddr *)&groups, sizeof(groups)) < 0)
		return -1;
	return fd_take(&fd);
}
