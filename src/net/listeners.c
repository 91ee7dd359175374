#include "net/listeners.h"

#include <pthread.h>

#include "base/fd.h"
#include "net/dial.h"

enum {
	USUAL_PROXY_PORT = 31280 /* below the ports that the kernel hands out */
};

/* The two ends of the channel, each in its own process. */
static int proxy_end = -1, init_end = -1;

uint16_t listeners_proxy_port(const struct network *network)
{
	uint16_t port = USUAL_PROXY_PORT;

	while (ports_contain(&network->host_ports, port) ||
	       ports_contain(&network->published, port))
		port++;
	return port;
}

/* "localhost" is either address, so both are taken wherever there is IPv6. */
static int open_listener(int channel, enum listener_kind kind, uint16_t port)
{
	const struct listener listener = {.kind = kind, .port = port};

	for (size_t i = 0; i < (kind == LISTENER_PROXY ? 1 : dial_loopback.count); i++) {
		AUTO(fd) int fd = dial_listen(&dial_loopback.items[i], port);

		if (fd < 0 && i > 0 && errno != EADDRINUSE)
			break;
		if (fd < 0 || fd_send(channel, &listener, sizeof(listener), &fd, 1) < 0)
			return -1;
	}
	return 0;
}

int listeners_open_outside(int channel, const struct network *network, struct error *err)
{
	ARRAY_EACH(port, &network->published) {
		if (open_listener(channel, LISTENER_PUBLISHED, *port) == 0)
			continue;
		(void)error_errno(err, "cannot publish port %u on the host", *port);
		return error_hint(err, "%s",
				  err->code == EADDRINUSE
					  ? "stop what listens there, or use another port"
					  : "a port from 1024 on needs no privilege");
	}
	return 0;
}

/* Only the proxy has the other end, and all that it can ask for is an unconnected socket. */
static void *serve_sockets(void *unused)
{
	for (int family;
	     fd_receive(init_end, &family, sizeof(family), NULL, 0) == sizeof(family);) {
		AUTO(fd) int fd = dial_socket(family == AF_INET ? AF_INET : AF_INET6);
		int code = errno;

		if (fd_send(init_end, &code, sizeof(code), &fd, fd >= 0) < 0) {
			code = errno;
			fd_send(init_end, &code, sizeof(code), NULL, 0);
		}
	}
	return unused;
}

int listeners_open_inside(int channel, const void *context, struct error *err)
{
	const struct network *network = context;
	pthread_t thread;

	if (network_has_proxy(network) &&
	    open_listener(channel, LISTENER_PROXY, listeners_proxy_port(network)) < 0)
		return error_errno(err, "cannot start the proxy");
	ARRAY_EACH(port, &network->host_ports)
		if (open_listener(channel, LISTENER_HOST_PORT, *port) < 0)
			return error_errno(err, "cannot forward port %u", *port);
	init_end = channel;
	/* A listener without a socket is the last. */
	if (fd_send(channel, &(struct listener){0}, sizeof(struct listener), NULL, 0) < 0 ||
	    (network->published.count > 0 &&
	     (errno = pthread_create(&thread, NULL, serve_sockets, NULL)) != 0))
		return error_errno(err, "cannot start the proxy");
	return 0;
}

bool listeners_receive(int channel, struct listeners *listeners)
{
	struct listener listener;
	int fd;

	proxy_end = channel;
	while (fd_receive(channel, &listener, sizeof(listener), &fd, 1) == sizeof(listener)) {
		if (fd < 0)
			return listener.port == 0;
		listener.fd = fd;
		*ARRAY_PUSH(listeners) = listener;
	}
	return false;
}

int listeners_inside_socket(int family)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	int fd = -1, code = ECONNREFUSED;

	pthread_mutex_lock(&turn);
	if (fd_send(proxy_end, &family, sizeof(family), NULL, 0) == 0)
		fd_receive(proxy_end, &code, sizeof(code), &fd, 1);
	pthread_mutex_unlock(&turn);
	errno = code ? code : EMFILE;
	return fd;
}

void listeners_cleanup(struct listeners *listeners)
{
	ARRAY_EACH(listener, listeners)
		fd_cleanup(&listener->fd);
	free(listeners->items);
	*listeners = (struct listeners){0};
}
