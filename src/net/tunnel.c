#include "net/tunnel.h"

#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "net/http.h"

enum {
	PATIENCE_SECONDS = 60
};

/* RFC 1928 and RFC 1929. */
enum {
	SOCKS_VERSION = 5,
	SOCKS_NO_LOGIN = 0,
	SOCKS_PASSWORD = 2,
	SOCKS_PASSWORD_VERSION = 1,
	SOCKS_CONNECT = 1,
	SOCKS_V4 = 1,
	SOCKS_NAME = 3,
	SOCKS_V6 = 4,
};

static char *describe_errno(void)
{
	char buffer[128];

	return text_format("the upstream proxy: %s",
			   strerror_r(errno == EAGAIN ? ETIMEDOUT : errno, buffer, sizeof(buffer)));
}

/* Reads byte by byte, since what follows the head is the server's. */
static char *ask_by_http(int fd, const struct upstream *upstream, const struct host *host)
{
	AUTO(mem) char *target = host_format(host);
	AUTO(mem)
	char *request = text_format("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, target,
				    upstream->fields);
	AUTO(bytes) struct bytes head = {0};
	long got = fd_write(fd, request, strlen(request)) < 0 ? -1 : 1;

	for (char byte; got == 1 && head.size < HTTP_HEAD_LIMIT;) {
		if ((got = fd_read(fd, &byte, 1)) == 1)
			bytes_add(&head, &byte, 1);
		if (got != 1 || byte != '\n' || !http_head_size(head.data, head.size))
			continue;

		int status = http_status(head.data, head.size);

		if (status == 0)
			break;
		return status / 100 == 2 ? NULL
					 : text_format("the upstream proxy answered %d", status);
	}
	return got < 0 ? describe_errno() : text_copy("the upstream proxy gave no HTTP answer");
}

static void add_byte(struct bytes *out, size_t value)
{
	bytes_add(out, &(uint8_t){(uint8_t)value}, 1);
}

static void add_counted(struct bytes *out, const char *text)
{
	add_byte(out, strlen(text));
	bytes_add_text(out, text);
}

/* Each reply starts with a version and a code. Gives the code, or -1. It empties message. */
static int exchange(int fd, struct bytes *message)
{
	uint8_t reply[2];
	int written = fd_write(fd, message->data, message->size);

	bytes_truncate(message, 0);
	return written == 0 && fd_read(fd, reply, sizeof(reply)) == sizeof(reply) ? reply[1] : -1;
}

static bool log_in(int fd, const struct upstream *upstream)
{
	AUTO(bytes) struct bytes message = {0};

	add_byte(&message, SOCKS_VERSION);
	add_byte(&message, upstream->user ? 2 : 1);
	add_byte(&message, SOCKS_NO_LOGIN);
	if (upstream->user)
		add_byte(&message, SOCKS_PASSWORD);

	int method = exchange(fd, &message);

	if (method != SOCKS_PASSWORD || !upstream->user)
		return method == SOCKS_NO_LOGIN;
	add_byte(&message, SOCKS_PASSWORD_VERSION);
	add_counted(&message, upstream->user);
	add_counted(&message, upstream->password);
	return exchange(fd, &message) == 0;
}

/* The reply ends with the proxy's own address and port, whose size the first three bytes tell. */
static bool skip_bound_address(int fd)
{
	uint8_t start[3], rest[UINT8_MAX + sizeof(uint16_t)];

	if (fd_read(fd, start, sizeof(start)) != sizeof(start))
		return false;

	size_t size = sizeof(uint16_t);

	if (start[1] == SOCKS_NAME)
		size += start[2];
	else
		size += (start[1] == SOCKS_V4 ? sizeof(struct in_addr) : sizeof(struct in6_addr)) -
			1;
	return fd_read(fd, rest, size) == (long)size;
}

static char *ask_by_socks(int fd, const struct upstream *upstream, const struct host *host)
{
	AUTO(bytes) struct bytes message = {0};
	size_t skipped = address_is_v4(&host->address) ? ADDRESS_V4_OFFSET / 8 : 0;

	if (!log_in(fd, upstream))
		return text_copy("the upstream proxy took no SOCKS5 login");
	bytes_add(&message, (uint8_t[]){SOCKS_VERSION, SOCKS_CONNECT, 0}, 3);
	if (host->is_address) {
		add_byte(&message, skipped ? SOCKS_V4 : SOCKS_V6);
		bytes_add(&message, host->address.bytes + skipped, sizeof(host->address) - skipped);
	} else {
		add_byte(&message, SOCKS_NAME);
		add_counted(&message, host->name);
	}
	bytes_add(&message, &(uint16_t){htons(host->port)}, sizeof(uint16_t));

	int code = exchange(fd, &message);

	if (code > 0)
		return text_format("the upstream proxy answered with the SOCKS5 error %d", code);
	return code == 0 && skip_bound_address(fd)
		       ? NULL
		       : text_copy("the upstream proxy gave no SOCKS5 answer");
}

char *tunnel_open(int fd, const struct upstream *upstream, const struct host *host)
{
	const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};

	if (fcntl(fd, F_SETFL, 0) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0)
		return describe_errno();

	char *problem = (upstream->is_socks ? ask_by_socks : ask_by_http)(fd, upstream, host);

	return problem || fcntl(fd, F_SETFL, O_NONBLOCK) == 0 ? problem : describe_errno();
}
