/* OpenSSL does the parsing, in a trial handshake whose answer goes nowhere. */
#include "net/tls/hello.h"

#include <ctype.h>
#include <poll.h>
#include <sys/socket.h>

enum {
	HELLO_LIMIT = 32 << 10
};

/* Gives how many bytes the client has sent once those are more than known; or else 0. */
static size_t peek_more(int client, int server, char *data, size_t known)
{
	struct pollfd fds[] = {{.fd = client, .events = POLLIN}, {.fd = server, .events = POLLIN}};

	setsockopt(client, SOL_SOCKET, SO_RCVLOWAT, &(int){(int)known + 1}, sizeof(int));
	poll(fds, LENGTH(fds), -1);
	setsockopt(client, SOL_SOCKET, SO_RCVLOWAT, &(int){1}, sizeof(int));

	long size = recv(client, data, HELLO_LIMIT, MSG_PEEK);

	return size > (long)known ? (size_t)size : 0;
}

/* Gives whether the client's hello was whole, and acceptable. */
static bool try_handshake(SSL *trial, int client, int server, char *data, size_t size)
{
	for (size_t fed = 0; size > fed; size = peek_more(client, server, data, fed)) {
		BIO_write(SSL_get_rbio(trial), data + fed, (int)(size - fed));
		fed = size;
		ERR_clear_error();
		if (SSL_get_error(trial, SSL_do_handshake(trial)) != SSL_ERROR_WANT_READ)
			return false;
		if (BIO_pending(SSL_get_wbio(trial)) > 0)
			return true;
	}
	return false;
}

struct hello hello_peek(const struct contexts *contexts, const struct host *any, int client,
			int server)
{
	AUTO(mem) char *data = mem_zeroed(HELLO_LIMIT, 1);
	size_t size = peek_more(client, server, data, 0);
	struct hello hello = {.kind = HELLO_OTHER};

	if (isupper((unsigned char)data[0]))
		return (struct hello){.kind = HELLO_PLAIN};

	AUTO(ssl) SSL *trial = contexts_answer_as(contexts, any);

	if (!trial)
		return hello;
	SSL_set_bio(trial, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
	if (!try_handshake(trial, client, server, data, size))
		return hello;

	const char *name = SSL_get_servername(trial, TLSEXT_NAMETYPE_host_name);

	if (!name || host_parse(name, &hello.host))
		hello.kind = HELLO_TLS;
	return hello;
}
