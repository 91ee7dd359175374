/*
 * A name is checked before it is looked up, so a denied one reaches no name server. It is looked up
 * once; the addresses are checked, and those same addresses are dialled.
 */
#include "net/attempt.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/fd.h"
#include "net/dial.h"
#include "config/hosts/hostsets.h"

#define UPSTREAM_PATIENCE (60 * SECOND)

enum {
	LINK_BITS = 64
};

static const char *const local_suffixes[] = {".localhost", ".local", ".internal", ".home.arpa",
					     ".lan"};

void passage_fail(struct passage *passage, const char *reason)
{
	fd_cleanup(&passage->fd);
	passage->verdict = VERDICT_FAILED;
	passage->reason = text_copy(reason);
}

static void fail_with_errno(struct passage *passage, const char *prefix)
{
	char buffer[128];
	AUTO(mem)
	char *reason = text_format("%s%s", prefix, strerror_r(errno, buffer, sizeof(buffer)));

	passage_fail(passage, reason);
}

static void deny(struct passage *passage, const struct host *host, const char *reason)
{
	passage->verdict = VERDICT_DENIED;
	passage->reason = text_copy(reason);
	passage->remedy = host_format_rule(host);
	if (host->is_address)
		address_format(&host->address, passage->address);
}

static bool is_listed(const struct passage *passage, const struct network *network)
{
	return host_rules_admit(&network->hosts, &passage->request.host, false);
}

bool passage_screen(struct passage *passage, const struct network *network)
{
	const struct host *host = &passage->request.host;

	if (passage->door != DOOR_PROXY || network->mode == NETWORK_PUBLIC ||
	    is_listed(passage, network))
		return true;

	const char *set = hostsets_find(host);
	enum address_class class =
		host->is_address ? address_classify(&host->address) : ADDRESS_PUBLIC;
	AUTO(mem)
	char *reason = set ? text_format("not listed; part of %s", set)
			   : text_copy(class == ADDRESS_PUBLIC ? "not listed"
							       : address_class_texts[class]);

	deny(passage, host, reason);
	return false;
}

/*
 * At its public address, this machine shows every service that its firewall keeps from others. And
 * with IPv6, the local network has public addresses too.
 */
static enum address_class classify_here(const struct address *address, const struct ifaddrs *own)
{
	enum address_class class = address_classify(address);
	struct address ours;

	for (; own && class < ADDRESS_LOOPBACK; own = own->ifa_next) {
		if (!address_from_socket(own->ifa_addr, &ours))
			continue;
		if (address_within(address, &ours, ADDRESS_BITS))
			class = ADDRESS_OWN;
		else if (class == ADDRESS_PUBLIC && !address_is_v4(address) &&
			 address_within(address, &ours, LINK_BITS))
			class = ADDRESS_PRIVATE;
	}
	return class;
}

/* Takes out what is not admitted. Gives false if nothing is left, or with all, if any went. */
static bool keep_admitted(struct passage *passage, const struct network *network,
			  struct address_list *list, bool all)
{
	enum address_class refused_class = ADDRESS_PUBLIC;
	struct host refused = {0};
	struct ifaddrs *own;
	size_t kept = 0;

	if (getifaddrs(&own) < 0) {
		fail_with_errno(passage, "cannot list this machine's addresses: ");
		return false;
	}
	for (size_t i = 0; i < list->count; i++) {
		struct host host = host_at(&list->items[i], passage->request.host.port);
		enum address_class class = classify_here(&host.address, own);

		if (class == ADDRESS_PUBLIC ||
		    host_rules_admit(&network->hosts, &host, class >= ADDRESS_LOOPBACK)) {
			list->items[kept++] = host.address;
		} else if (!refused.is_address) {
			refused = host;
			refused_class = class;
		}
	}
	freeifaddrs(own);
	list->count = kept;
	if (kept > 0 && !(all && refused.is_address))
		return true;
	deny(passage, &refused, address_class_texts[refused_class]);
	return false;
}

static void connect_to(struct passage *passage, const struct address_list *list)
{
	size_t chosen;

	passage->fd = dial_connect(
		list, passage->request.host.port,
		passage->door == DOOR_PUBLISHED ? doors_inside_socket : dial_socket, &chosen);
	if (passage->fd < 0)
		fail_with_errno(passage, "");
	else
		address_format(&list->items[chosen], passage->address);
}

static void go_directly(struct passage *passage, const struct network *network)
{
	struct address_list list;
	int code = dial_resolve(&passage->request.host, &list);

	if (code != 0)
		passage_fail(passage, gai_strerror(code));
	else if (keep_admitted(passage, network, &list, false))
		connect_to(passage, &list);
	if (passage->fd >= 0 && !passage->request.is_tunnel)
		http_add_request(&passage->greeting, &passage->request, NULL);
}

static bool sounds_local(const char *name)
{
	for (size_t i = 0; i < LENGTH(local_suffixes); i++)
		if (text_ends_with(name, local_suffixes[i]))
			return true;
	return !strchr(name, '.');
}

/*
 * Another proxy gets the name, by which it has its own rules. What that leads to from here is still
 * checked, but behind such a proxy there often is no name server for the world.
 */
static bool may_pass_on(struct passage *passage, const struct network *network)
{
	static atomic_bool lookups_time_out;
	const struct host *host = &passage->request.host;
	struct address_list list;

	if (lookups_time_out && !host->is_address && is_listed(passage, network))
		return true;

	int64_t start = clock_monotonic();
	int code = dial_resolve(host, &list);

	if (code == 0)
		return keep_admitted(passage, network, &list, true);
	if (code == EAI_AGAIN && clock_monotonic() - start >= SECOND)
		lookups_time_out = true;
	if (is_listed(passage, network) || !sounds_local(host->name))
		return true;
	deny(passage, host, "a local name");
	return false;
}

/* Reads byte by byte, since what follows the head is the server's. Gives the status, or -1. */
static int await_answer(int fd)
{
	AUTO(bytes) struct bytes head = {0};
	int64_t deadline = clock_monotonic() + UPSTREAM_PATIENCE, left;

	while (head.size < HTTP_HEAD_LIMIT && (left = deadline - clock_monotonic()) > 0) {
		char byte;
		ssize_t n = recv(fd, &byte, 1, 0);

		if (n < 0 && errno == EAGAIN) {
			poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1,
			     (int)(left * 1000 / SECOND) + 1);
			continue;
		}
		if (n <= 0)
			return (int)n;
		bytes_add(&head, &byte, 1);
		if (byte == '\n' && http_head_size(head.data, head.size))
			return http_status(head.data, head.size);
	}
	errno = head.size < HTTP_HEAD_LIMIT ? ETIMEDOUT : EMSGSIZE;
	return -1;
}

static void open_tunnel(struct passage *passage, const struct upstream *upstream)
{
	AUTO(mem) char *target = host_format(&passage->request.host);
	AUTO(mem)
	char *head = text_format("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, target,
				 upstream->fields);
	int status = fd_write(passage->fd, head, strlen(head)) < 0 ? -1 : await_answer(passage->fd);
	AUTO(mem) char *reason = NULL;

	if (status < 0)
		fail_with_errno(passage, "the upstream proxy: ");
	else if (status == 0)
		passage_fail(passage, "the upstream proxy gave no HTTP answer");
	else if (status / 100 != 2)
		passage_fail(passage,
			     reason = text_format("the upstream proxy answered %d", status));
	else if (!passage->request.is_tunnel)
		http_add_request(&passage->greeting, &passage->request, NULL);
}

/* Where we cannot tell the end of a request, a second could follow it unseen: it gets a tunnel. */
static void go_through(struct passage *passage, const struct upstream *upstream)
{
	struct address_list list;
	size_t chosen;

	if (dial_resolve(&upstream->host, &list) != 0)
		passage_fail(passage, "the upstream proxy's name has no address");
	else if ((passage->fd = dial_connect(&list, upstream->host.port, dial_socket, &chosen)) < 0)
		fail_with_errno(passage, "the upstream proxy: ");
	else if (passage->request.body_size == HTTP_ENDLESS)
		open_tunnel(passage, upstream);
	else
		http_add_request(&passage->greeting, &passage->request, upstream->fields);
}

void passage_open(struct passage *passage, const struct network *network,
		  const struct upstreams *upstreams)
{
	const struct http_request *request = &passage->request;
	const struct upstream *upstream =
		upstreams_choose(upstreams, &request->host, request->is_tunnel);

	if (passage->door != DOOR_PROXY)
		connect_to(passage, &dial_loopback);
	else if (!upstream)
		go_directly(passage, network);
	else if (may_pass_on(passage, network))
		go_through(passage, upstream);
}

void passage_cleanup(struct passage *passage)
{
	http_request_cleanup(&passage->request);
	fd_cleanup(&passage->fd);
	bytes_cleanup(&passage->greeting);
	free(passage->reason);
	free(passage->remedy);
}
