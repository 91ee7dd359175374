#include "net/listeners.h"

#include <sys/epoll.h>

#include "base/fd.h"
#include "net/dial.h"
#include "net/inside.h"
#include "net/packets.h"

enum {
	USUAL_PROXY_PORT = 31280 /* below the ports that the kernel hands out */
};

uint16_t listeners_proxy_port(const struct network *network)
{
	uint16_t port = USUAL_PROXY_PORT;

	while (ports_contain(&network->host_ports, port) ||
	       ports_contain(&network->published, port))
		port++;
	return port;
}

/* Gives the port that it listens on, or -1 and errno. */
static int add(struct listeners *listeners, struct listener listener)
{
	static int (*const make_socket[])(int family) = {[WAY_PROXY] = inside_stream_socket,
							 [WAY_HOST_PORT] = packets_deaf_socket,
							 [WAY_PUBLISHED] = dial_socket};
	AUTO(fd)
	int fd = dial_listen(&listener.address, listener.host_port, make_socket[listener.way]);
	struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.u64 = EVENT_OF_FD(fd)};
	union socket_address at = {0};

	if (fd < 0 || getsockname(fd, &at.any, &(socklen_t){sizeof(at)}) < 0 ||
	    epoll_ctl(listeners->epoll, EPOLL_CTL_ADD, fd, &event) < 0)
		return -1;
	listener.fd = fd_take(&fd);
	listener.host_port = ntohs(at.any.sa_family == AF_INET ? at.v4.sin_port : at.v6.sin6_port);
	*ARRAY_PUSH(listeners) = listener;
	return listener.host_port;
}

static void remove_at(struct listeners *listeners, size_t index)
{
	fd_cleanup(&listeners->items[index].fd);
	listeners->items[index] = listeners->items[--listeners->count];
}

static bool lacks_v6(int code)
{
	return code == EAFNOSUPPORT || code == EADDRNOTAVAIL;
}

/* "localhost" is either address, so both are taken wherever there is IPv6. */
int listeners_publish(struct listeners *listeners, uint16_t port, uint16_t host_port)
{
	struct listener listener = {-1, WAY_PUBLISHED, dial_loopback.items[0], port, host_port};
	int taken = add(listeners, listener);

	if (taken < 0)
		return -1;
	listener.address = dial_loopback.items[1];
	listener.host_port = (uint16_t)taken;
	if (add(listeners, listener) >= 0 || lacks_v6(errno))
		return taken;
	listeners_withdraw(listeners, port);
	return -1;
}

void listeners_withdraw(struct listeners *listeners, uint16_t port)
{
	for (size_t i = listeners->count; i-- > 0;)
		if (listeners->items[i].way == WAY_PUBLISHED && listeners->items[i].port == port)
			remove_at(listeners, i);
}

int listeners_open(struct listeners *listeners, const struct network *network, struct error *err)
{
	uint16_t own = listeners_proxy_port(network);

	if (network_has_proxy(network) &&
	    add(listeners, (struct listener){-1, WAY_PROXY, dial_loopback.items[0], own, own}) < 0)
		return error_errno(err, "cannot start the proxy");
	ARRAY_EACH(port, &network->published) {
		if (listeners_publish(listeners, *port, *port) >= 0)
			continue;
		(void)error_errno(err, "cannot publish port %u on the host", *port);
		return error_hint(err, "%s",
				  err->code == EADDRINUSE
					  ? "stop what listens there, or use another port"
					  : "a port from 1024 on needs no privilege");
	}
	return 0;
}

const struct listener *listeners_find_forward(const struct listeners *listeners,
					      const struct address *address, uint16_t port)
{
	ARRAY_EACH(listener, listeners)
		if (listener->way == WAY_HOST_PORT && listener->port == port &&
		    address_equal(&listener->address, address))
			return listener;
	return NULL;
}

static int forward(struct listeners *listeners, const struct address *address, uint16_t port,
		   struct error *err)
{
	if (listeners_find_forward(listeners, address, port))
		return 0;
	if (add(listeners, (struct listener){-1, WAY_HOST_PORT, *address, port, port}) >= 0)
		return 0;
	if (errno == EADDRINUSE)
		return error_set(err, "the command has a server of its own on port %u", port);
	if (!address_is_v4(address) && lacks_v6(errno))
		return 0;
	return error_errno(err, "cannot forward port %u", port);
}

int listeners_forward(struct listeners *listeners, const struct network *network, struct error *err)
{
	int result = 0;

	for (size_t i = listeners->count; i-- > 0;) {
		const struct listener *listener = &listeners->items[i];
		struct host host = host_at(&listener->address, listener->port);

		if (listener->way == WAY_HOST_PORT &&
		    !host_rules_admit(&network->hosts, &host, true))
			remove_at(listeners, i);
	}
	ARRAY_EACH(rule, &network->hosts) {
		const struct host *host = &rule->host;
		const uint16_t ports[] = {host->port ? host->port : 80,
					  host->port ? host->port : 443};

		if (!host->is_address || !address_is_loopback(&host->address) ||
		    rule->bits != ADDRESS_BITS)
			continue;
		for (size_t i = 0; i < LENGTH(ports); i++)
			if (!ports_contain(&network->published, ports[i]) &&
			    forward(listeners, &host->address, ports[i], err) < 0)
				result = -1;
	}
	return result;
}

const struct listener *listeners_find(const struct listeners *listeners, uint16_t port)
{
	ARRAY_EACH(listener, listeners)
		if (listener->port == port || listener->host_port == port)
			return listener;
	return NULL;
}

void listeners_cleanup(struct listeners *listeners)
{
	while (listeners->count > 0)
		remove_at(listeners, 0);
	free(listeners->items);
	*listeners = (struct listeners){0};
}
