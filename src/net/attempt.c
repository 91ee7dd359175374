/*
 * A name is checked before it is looked up, so a denied one reaches no name server. It is looked up
 * once; the addresses are checked, and those same addresses are dialled.
 */
#include "net/attempt.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

#include "base/fd.h"
#include "config/hosts/hostsets.h"
#include "net/dial.h"
#include "net/inside.h"
#include "net/names.h"
#include "net/tunnel.h"

enum {
	LINK_BITS = 64,
	VPN_RANGE_BITS = ADDRESS_V4_OFFSET + 15,
};

/* Some VPNs answer every name from 198.18.0.0/15, and then dial the name themselves. */
static const struct address vpn_range = {{[10] = 0xff, 0xff, 198, 18}};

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

static bool is_listed(const struct attempt *attempt)
{
	return host_rules_admit(&attempt->ways_out.network->hosts, &attempt->request.host, false);
}

static bool is_forwarded(const struct attempt *attempt)
{
	return attempt->way == WAY_HOST_PORT || attempt->way == WAY_PUBLISHED;
}

void attempt_aim(struct attempt *attempt, const struct address *address, uint16_t port)
{
	const struct host_rules *rules = &attempt->ways_out.network->hosts;
	struct host *host = &attempt->request.host;
	bool is_stand_in = names_is_in_stand_in_range(address);
	struct host bare = host_at(address, port);

	/* A name that was once looked up must not take away what a rule gives its address. */
	if (!names_find(address, port, rules, host) ||
	    (!is_stand_in && !is_listed(attempt) && host_rules_admit(rules, &bare, false)))
		*host = bare;
	attempt->request.body_size = HTTP_ENDLESS;
	attempt->is_resolved = !is_stand_in;
	attempt->chosen = *address;
}

bool attempt_screen(struct attempt *attempt)
{
	const struct host *host = &attempt->request.host;

	if (is_forwarded(attempt) || attempt->ways_out.network->mode == NETWORK_PUBLIC ||
	    is_listed(attempt))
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
		if (address_equal(address, &ours))
			class = ADDRESS_OWN;
		else if (class == ADDRESS_PUBLIC && !address_is_v4(address) &&
			 address_within(address, &ours, LINK_BITS))
			class = ADDRESS_PRIVATE;
	}
	return class;
}

/* The user's proxy may lead anywhere, and may admit whoever calls from this machine. */
static bool is_users_proxy(const struct upstreams *upstreams, const struct host *host)
{
	const struct upstream *const both[] = {&upstreams->plain, &upstreams->tunnels};
	struct address_list list;

	for (size_t i = 0; i < LENGTH(both); i++) {
		if (both[i]->host.port != host->port || dial_resolve(&both[i]->host, &list) != 0)
			continue;
		for (size_t j = 0; j < list.count; j++)
			if (address_equal(&list.items[j], &host->address))
				return true;
	}
	return false;
}

/* Why one address of what was asked for is not admitted; or NULL. */
static const char *objection_to(const struct attempt *attempt, const struct host *host,
				const struct ifaddrs *own)
{
	const struct host_rules *rules = &attempt->ways_out.network->hosts;
	const struct host *asked = &attempt->request.host;
	enum address_class class = classify_here(&host->address, own);
	bool is_vpns = class == ADDRESS_RESERVED && !asked->is_address &&
		       !host_sounds_local(asked) &&
		       address_within(&host->address, &vpn_range, VPN_RANGE_BITS);

	if (host_rules_admit(rules, host, class >= ADDRESS_LOOPBACK))
		return NULL;
	if (class < ADDRESS_LINK_LOCAL && host_rules_follow(rules, asked))
		return NULL;
	if (class != ADDRESS_PUBLIC && !is_vpns)
		return address_class_texts[class];
	return is_users_proxy(attempt->ways_out.upstreams, host) ? "your own proxy" : NULL;
}

/* Takes out what is not admitted. Gives false if nothing is left, or with all, if any went. */
static bool keep_admitted(struct attempt *attempt, struct address_list *list, bool all)
{
	const char *first_objection = NULL;
	struct host refused = {0};
	struct ifaddrs *own;
	size_t kept = 0;

	if (getifaddrs(&own) < 0) {
		fail_with_errno(attempt, "cannot list this machine's addresses: ");
		return false;
	}
	for (size_t i = 0; i < list->count; i++) {
		struct host host = host_at(&list->items[i], attempt->request.host.port);
		const char *objection = objection_to(attempt, &host, own);

		if (!objection) {
			list->items[kept++] = host.address;
		} else if (!first_objection) {
			refused = host;
			first_objection = objection;
		}
	}
	freeifaddrs(own);
	list->count = kept;
	if (!first_objection || (kept > 0 && !all))
		return true;
	deny(attempt, &refused, first_objection);
	return false;
}

static void connect_to(struct attempt *attempt, const struct address_list *list)
{
	size_t chosen;

	attempt->fd = dial_connect(
		list, attempt->request.host.port,
		attempt->way == WAY_PUBLISHED ? inside_stream_socket : dial_socket, &chosen);
	if (attempt->fd < 0)
		fail_with_errno(attempt, "");
	else
		address_format(&list->items[chosen], attempt->address);
}

static int find_addresses(const struct attempt *attempt, struct address_list *list,
			  int (*resolve)(const struct host *host, struct address_list *list))
{
	*list = (struct address_list){.items = {attempt->chosen}, .count = 1};
	return attempt->is_resolved ? 0 : resolve(&attempt->request.host, list);
}

static void go_directly(struct attempt *attempt)
{
	struct address_list list;
	int code = find_addresses(attempt, &list, dial_resolve);

	if (code != 0)
		attempt_fail(attempt, gai_strerror(code));
	else if (keep_admitted(attempt, &list, false))
		connect_to(attempt, &list);
	if (attempt->fd >= 0 && attempt->request.method)
		http_add_request(&attempt->greeting, &attempt->request, NULL);
}

/*
 * Another proxy gets the name, by which it has its own rules. What that leads to from here is still
 * checked, if that can be found out.
 */
static bool may_pass_on(struct attempt *attempt)
{
	const struct host *host = &attempt->request.host;
	struct address_list list;

	if (find_addresses(attempt, &list, dial_resolve_if_quick) == 0)
		return keep_admitted(attempt, &list, true);
	if (is_listed(attempt) || !host_sounds_local(host))
		return true;
	deny(attempt, host, "a local name");
	return false;
}

/* Where we cannot tell the end of a request, a second could follow it unseen: it gets a tunnel. */
static void go_through(struct attempt *attempt, const struct upstream *upstream)
{
	const struct http_request *request = &attempt->request;
	bool needs_tunnel = upstream->is_socks || request->body_size == HTTP_ENDLESS;
	AUTO(mem) char *problem = NULL;
	struct address_list list;
	size_t chosen;

	if (dial_resolve(&upstream->host, &list) != 0)
		attempt_fail(attempt, "the upstream proxy's name has no address");
	else if ((attempt->fd = dial_connect(&list, upstream->host.port, dial_socket, &chosen)) < 0)
		fail_with_errno(attempt, "the upstream proxy: ");
	else if (needs_tunnel && (problem = tunnel_open(attempt->fd, upstream, &request->host)))
		attempt_fail(attempt, problem);
	else if (request->method)
		http_add_request(&attempt->greeting, request,
				 needs_tunnel ? NULL : upstream->fields);
}

/* Many proxies tunnel only to 443. Outside, ssh or a database's client would not ask them at all.
 */
static void go_around(struct attempt *attempt)
{
	AUTO(mem) char *first_reason = attempt->reason;

	attempt->reason = NULL;
	attempt->verdict = VERDICT_REACHED;
	go_directly(attempt);
	if (attempt->verdict != VERDICT_FAILED)
		return;

	AUTO(mem) char *both = text_format("%s; directly: %s", first_reason, attempt->reason);

	free(attempt->reason);
	attempt_fail(attempt, both);
}

static void go_to_loopback(struct attempt *attempt)
{
	const struct host *host = &attempt->request.host;
	const struct address_list only = {.items = {host->address}, .count = 1};

	connect_to(attempt, host->is_address ? &only : &dial_loopback);
}

void attempt_open(struct attempt *attempt)
{
	const struct http_request *request = &attempt->request;
	uint16_t port = request->host.port;
	bool is_routed = attempt->way == WAY_ROUTE;
	bool is_plain = is_routed ? port == 80 : !request->is_tunnel;
	const struct upstream *upstream =
		upstreams_choose(attempt->ways_out.upstreams, &request->host, !is_plain);

	if (is_forwarded(attempt)) {
		go_to_loopback(attempt);
		return;
	}
	if (!upstream) {
		go_directly(attempt);
		return;
	}
	if (!may_pass_on(attempt))
		return;
	if (is_routed && is_plain && !upstream->is_socks) {
		attempt->verdict = VERDICT_AWAITS_REQUEST;
		return;
	}
	go_through(attempt, upstream);
	if (is_routed && attempt->verdict == VERDICT_FAILED && !port_is_web(port))
		go_around(attempt);
}

void attempt_cleanup(struct attempt *attempt)
{
	http_request_cleanup(&attempt->request);
	fd_cleanup(&attempt->fd);
	bytes_cleanup(&attempt->greeting);
	free(attempt->reason);
	free(attempt->remedy);
}
