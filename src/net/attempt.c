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
#include "config/hosts/hostsets.h"
#include "net/dial.h"

#define UPSTREAM_PATIENCE (60 * SECOND)

enum {
	LINK_BITS = 64
};

static const char *const local_suffixes[] = {".localhost", ".local", ".internal", ".home.arpa",
					     ".lan"};

void attempt_fail(struct attempt *attempt, const char *reason)
{
	fd_cleanup(&attempt->fd);
	attempt->verdict = VERDICT_FAILED;
	attempt->reason = text_copy(reason);
}

static void fail_with_errno(struct attempt *attempt, const char *prefix)
{
	char buffer[128];
	AUTO(mem)
	char *reason = text_format("%s%s", prefix, strerror_r(errno, buffer, sizeof(buffer)));

	attempt_fail(attempt, reason);
}

static void deny(struct attempt *attempt, const struct host *host, const char *reason)
{
	attempt->verdict = VERDICT_DENIED;
	attempt->reason = text_copy(reason);
	attempt->remedy = host_format_rule(host);
	if (host->is_address)
		address_format(&host->address, attempt->address);
}

static bool is_listed(const struct attempt *attempt, const struct network *network)
{
	return host_rules_admit(&network->hosts, &attempt->request.host, false);
}

bool attempt_screen(struct attempt *attempt, const struct network *network)
{
	const struct host *host = &attempt->request.host;

	if (attempt->listener != LISTENER_PROXY || network->mode == NETWORK_PUBLIC ||
	    is_listed(attempt, network))
		return true;

	const char *set = hostsets_find(host);
	enum address_class class =
		host->is_address ? address_classify(&host->address) : ADDRESS_PUBLIC;
	AUTO(mem)
	char *reason = set ? text_format("not listed; part of %s", set)
			   : text_copy(class == ADDRESS_PUBLIC ? "not listed"
							       : address_class_texts[class]);

	deny(attempt, host, reason);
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
static bool keep_admitted(struct attempt *attempt, const struct network *network,
			  struct address_list *list, bool all)
{
	enum address_class refused_class = ADDRESS_PUBLIC;
	struct host refused = {0};
	struct ifaddrs *own;
	size_t kept = 0;

	if (getifaddrs(&own) < 0) {
		fail_with_errno(attempt, "cannot list this machine's addresses: ");
		return false;
	}
	for (size_t i = 0; i < list->count; i++) {
		struct host host = host_at(&list->items[i], attempt->request.host.port);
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
	deny(attempt, &refused, address_class_texts[refused_class]);
	return false;
}

static void connect_to(struct attempt *attempt, const struct address_list *list)
{
	size_t chosen;

	attempt->fd = dial_connect(list, attempt->request.host.port,
				   attempt->listener == LISTENER_PUBLISHED ? listeners_inside_socket
									   : dial_socket,
				   &chosen);
	if (attempt->fd < 0)
		fail_with_errno(attempt, "");
	else
		address_format(&list->items[chosen], attempt->address);
}

static void go_directly(struct attempt *attempt, const struct network *network)
{
	struct address_list list;
	int code = dial_resolve(&attempt->request.host, &list);

	if (code != 0)
		attempt_fail(attempt, gai_strerror(code));
	else if (keep_admitted(attempt, network, &list, false))
		connect_to(attempt, &list);
	if (attempt->fd >= 0 && !attempt->request.is_tunnel)
		http_add_request(&attempt->greeting, &attempt->request, NULL);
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
static bool may_pass_on(struct attempt *attempt, const struct network *network)
{
	static atomic_bool lookups_time_out;
	const struct host *host = &attempt->request.host;
	struct address_list list;

	if (lookups_time_out && !host->is_address && is_listed(attempt, network))
		return true;

	int64_t start = clock_monotonic();
	int code = dial_resolve(host, &list);

	if (code == 0)
		return keep_admitted(attempt, network, &list, true);
	if (code == EAI_AGAIN && clock_monotonic() - start >= SECOND)
		lookups_time_out = true;
	if (is_listed(attempt, network) || !sounds_local(host->name))
		return true;
	deny(attempt, host, "a local name");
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

static void open_tunnel(struct attempt *attempt, const struct upstream *upstream)
{
	AUTO(mem) char *target = host_format(&attempt->request.host);
	AUTO(mem)
	char *head = text_format("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, target,
				 upstream->fields);
	int status = fd_write(attempt->fd, head, strlen(head)) < 0 ? -1 : await_answer(attempt->fd);
	AUTO(mem) char *reason = NULL;

	if (status < 0)
		fail_with_errno(attempt, "the upstream proxy: ");
	else if (status == 0)
		attempt_fail(attempt, "the upstream proxy gave no HTTP answer");
	else if (status / 100 != 2)
		attempt_fail(attempt,
			     reason = text_format("the upstream proxy answered %d", status));
	else if (!attempt->request.is_tunnel)
		http_add_request(&attempt->greeting, &attempt->request, NULL);
}

/* Where we cannot tell the end of a request, a second could follow it unseen: it gets a tunnel. */
static void go_through(struct attempt *attempt, const struct upstream *upstream)
{
	struct address_list list;
	size_t chosen;

	if (dial_resolve(&upstream->host, &list) != 0)
		attempt_fail(attempt, "the upstream proxy's name has no address");
	else if ((attempt->fd = dial_connect(&list, upstream->host.port, dial_socket, &chosen)) < 0)
		fail_with_errno(attempt, "the upstream proxy: ");
	else if (attempt->request.body_size == HTTP_ENDLESS)
		open_tunnel(attempt, upstream);
	else
		http_add_request(&attempt->greeting, &attempt->request, upstream->fields);
}

void attempt_open(struct attempt *attempt, const struct network *network,
		  const struct upstreams *upstreams)
{
	const struct http_request *request = &attempt->request;
	const struct upstream *upstream =
		upstreams_choose(upstreams, &request->host, request->is_tunnel);

	if (attempt->listener != LISTENER_PROXY)
		connect_to(attempt, &dial_loopback);
	else if (!upstream)
		go_directly(attempt, network);
	else if (may_pass_on(attempt, network))
		go_through(attempt, upstream);
}

void attempt_cleanup(struct attempt *attempt)
{
	http_request_cleanup(&attempt->request);
	fd_cleanup(&attempt->fd);
	bytes_cleanup(&attempt->greeting);
	free(attempt->reason);
	free(attempt->remedy);
}
