/* One loop accepts the clients, reads the SYNs and gives each connection its turn. */
#include "net/proxy.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "net/inside.h"
#include "net/interfaces.h"
#include "net/name_server.h"
#include "net/pool.h"
#include "net/publisher.h"

/* What the command sent just before it ended gets this long to leave, while it keeps moving. */
#define LAST_WORDS (5 * SECOND)

enum {
	RETRY_MILLISECONDS = 100,
	STANDSTILL_MILLISECONDS = 1000,
	ACCEPTS_PER_TURN = 16,
};

struct loop {
	struct pool pool;
	struct listeners listeners;
	struct name_server name_server;
	struct publisher publisher;
	/* Every version of the rules, since a thread may still be reading an earlier one. */
	struct {
		struct network **items;
		size_t count, capacity;
	} networks;
	int stop_fd;
	bool is_stopped;
	bool is_starved; /* a client could not be accepted, and no edge will tell of it again */
};

static void accept_clients(struct loop *loop, const struct listener *listener)
{
	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		int client = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (client < 0) {
			loop->is_starved |= errno != EAGAIN;
			return;
		}
		pool_welcome(&loop->pool, listener, client);
	}
	pool_watch(&loop->pool, EPOLL_CTL_MOD, listener->fd, EPOLLIN | EPOLLET,
		   EVENT_OF_FD(listener->fd));
}

static void look_at_listeners(struct loop *loop)
{
	loop->is_starved = false;
	ARRAY_EACH(listener, &loop->listeners)
		accept_clients(loop, listener);
}

/* The sandbox's kernel has refused it already. It is worth a word if the host has a server there.
 */
static void note_missed_port(struct loop *loop, uint16_t port)
{
	const struct proxy *proxy = loop->pool.proxy;
	AUTO(attempt)
	struct attempt attempt = {.way = WAY_ROUTE,
				  .request.host = {.name = "localhost", .port = port},
				  .verdict = VERDICT_DENIED,
				  .fd = -1};

	if (!publisher_is_only_hosts(&loop->publisher, port))
		return;
	attempt.reason = text_copy(address_class_texts[ADDRESS_LOOPBACK]);
	attempt.remedy = host_format(&attempt.request.host);
	proxy->note(&attempt, proxy->context);
}

static void read_packet(struct loop *loop, enum packet_socket which)
{
	struct flow flow = {0};
	enum packet_news news = packets_read(&loop->pool.packets, which, &flow);

	if (news == PACKET_OPENS)
		pool_welcome_flow(&loop->pool, WAY_ROUTE, &flow);
	else if (news == PACKET_KNOCKS &&
		 listeners_find_forward(&loop->listeners, &flow.destination, flow.port))
		pool_welcome_flow(&loop->pool, WAY_HOST_PORT, &flow);
	else if (news == PACKET_REFUSED && network_has_proxy(loop->pool.proxy->network))
		note_missed_port(loop, flow.port);
}

static int load_rules(struct loop *loop, struct error *err)
{
	const struct proxy *proxy = loop->pool.proxy;
	struct network *network = mem_zeroed(1, sizeof(*network));

	network_copy(network, proxy->network);
	proxy->add_admitted(network, proxy->context);
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	*ARRAY_PUSH(&loop->networks) = network;
	loop->pool.ways_out.network = network;
	return listeners_forward(&loop->listeners, network, err);
}

static void answer_control(struct loop *loop)
{
	AUTO(fd) int caller = accept4(loop->pool.proxy->control, NULL, NULL, SOCK_CLOEXEC);
	struct error err = {0};

	if (caller < 0)
		return;
	if (load_rules(loop, &err) == 0)
		err = (struct error){0};
	fd_send(caller, &err, sizeof(err), NULL, 0);
}

static void attend_fd(struct loop *loop, int fd)
{
	if (fd == loop->stop_fd)
		loop->is_stopped = true;
	if (fd == loop->pool.dialled[0])
		pool_finish_dial(&loop->pool);
	if (fd == loop->pool.proxy->control)
		answer_control(loop);
	if (fd == loop->publisher.alarm || fd == loop->publisher.closes)
		publisher_hear(&loop->publisher, fd);
	if (fd == loop->name_server.datagrams || fd == loop->name_server.streams)
		name_server_attend(&loop->name_server, fd, loop->pool.ways_out);
	for (enum packet_socket which = 0; which < PACKETS_SOCKET_COUNT; which++)
		if (fd == loop->pool.packets.sockets[which])
			read_packet(loop, which);
	ARRAY_EACH(listener, &loop->listeners)
		if (fd == listener->fd)
			accept_clients(loop, listener);
}

/* One event at a time: handling it may free the connection that a second is about. */
static bool turn(struct loop *loop, int milliseconds)
{
	struct epoll_event event;
	size_t before = loop->pool.count;
	bool has_event = epoll_wait(loop->pool.epoll, &event, 1, milliseconds) == 1;

	if (has_event && (event.data.u64 & 1))
		attend_fd(loop, (int)(event.data.u64 >> 1));
	else if (has_event)
		connection_attend(event.data.ptr, event.events);
	if (loop->is_starved && (!has_event || loop->pool.count < before))
		look_at_listeners(loop);
	return has_event;
}

static void note_published(const struct loop *loop)
{
	const struct proxy *proxy = loop->pool.proxy;
	AUTO(port_pairs) struct port_pairs pairs = {0};

	ARRAY_EACH(listener, &loop->listeners)
		if (listener->way == WAY_PUBLISHED && address_is_v4(&listener->address))
			*ARRAY_PUSH(&pairs) =
				(struct port_pair){listener->port, listener->host_port};
	proxy->note_published(&pairs, proxy->context);
}

static void serve(struct loop *loop)
{
	while (!loop->is_stopped) {
		int patience = publisher_patience(&loop->publisher);

		turn(loop, patience < 0 && loop->is_starved ? RETRY_MILLISECONDS : patience);
		if (publisher_work(&loop->publisher))
			note_published(loop);
	}
}

static void wind_down(struct loop *loop)
{
	int64_t deadline = clock_monotonic() + LAST_WORDS;

	look_at_listeners(loop);
	while (clock_monotonic() < deadline &&
	       turn(loop, pool_has_last_words(&loop->pool) ? STANDSTILL_MILLISECONDS : 0))
		continue;
	pool_note_unfinished(&loop->pool);
}

static int open_routes(struct loop *loop, struct error *err)
{
	loop->name_server.has_v6 = interfaces_route_v6();
	if (interfaces_route_v4(err) < 0 || name_server_open(&loop->name_server, err) < 0)
		return -1;
	interfaces_add_idle_link();
	return 0;
}

static int open_ways_out(struct loop *loop, const struct network *network, struct error *err)
{
	if (!network_has_proxy(network) && network->host_ports.count == 0)
		return 0;
	if (packets_open(&loop->pool.packets, err) < 0 ||
	    (network_has_proxy(network) && open_routes(loop, err) < 0))
		return error_hint(err, "--net host runs on this machine's network, where your "
				       "local services are in reach");
	return 0;
}

static int watch_all(const struct loop *loop)
{
	const struct pool *pool = &loop->pool;
	const int *raw = pool->packets.sockets;
	const int fds[] = {pool->dialled[0],	      pool->proxy->control,
			   loop->publisher.alarm,     loop->name_server.datagrams,
			   loop->name_server.streams, raw[PACKETS_TCP_V4],
			   raw[PACKETS_TCP_V6],	      raw[PACKETS_UDP_V4]};

	for (size_t i = 0; i < LENGTH(fds); i++)
		if (fds[i] >= 0 &&
		    pool_watch(pool, EPOLL_CTL_ADD, fds[i], EPOLLIN, EVENT_OF_FD(fds[i])) < 0)
			return -1;
	return pool_watch(pool, EPOLL_CTL_ADD, loop->stop_fd, EPOLLIN | EPOLLONESHOT,
			  EVENT_OF_FD(loop->stop_fd));
}

static int prepare(struct loop *loop, const struct proxy *proxy, struct error *err)
{
	const struct network *network = proxy->network;

	if (pool_open(&loop->pool, proxy) < 0 ||
	    (network_publishes_unasked(network) &&
	     (loop->publisher.alarm = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0))
		return error_errno(err, "cannot start the proxy");
	loop->listeners.epoll = loop->pool.epoll;
	loop->publisher.listeners = &loop->listeners;
	if (open_ways_out(loop, network, err) < 0 ||
	    listeners_open(&loop->listeners, network, err) < 0 || load_rules(loop, err) < 0)
		return -1;
	return watch_all(loop) < 0 ? error_errno(err, "cannot start the proxy") : 0;
}

void proxy_serve(const struct proxy *proxy, int stop_fd)
{
	static struct loop loop; /* threads outlive this call */
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	loop.stop_fd = stop_fd;
	loop.publisher = PUBLISHER_INIT;
	loop.name_server = (struct name_server){.datagrams = -1, .streams = -1};
	if (prepare(&loop, proxy, &err) < 0) {
		inside_report_failure(&err);
	} else {
		note_published(&loop);
		inside_report_ready(loop.publisher.alarm);
		serve(&loop);
		wind_down(&loop);
		tls_helper_stop(proxy->tls);
	}
	/* Now and not at exit, so that the next run finds the published ports free. */
	listeners_cleanup(&loop.listeners);
}
