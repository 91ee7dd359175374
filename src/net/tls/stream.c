#include "net/tls/stream.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fd.h"

enum {
	WRITE_BUFFER = 320 << 10
};

static bool await(const struct stream *stream, short events)
{
	return TEMP_FAILURE_RETRY(
		       poll(&(struct pollfd){.fd = stream->fd, .events = events}, 1, -1)) > 0;
}

/* Gives whether the call that ended with code is worth repeating. */
static bool await_for(const struct stream *stream, int code)
{
	if (code == SSL_ERROR_WANT_READ)
		return await(stream, POLLIN);
	return code == SSL_ERROR_WANT_WRITE && await(stream, POLLOUT);
}

/* OpenSSL would write each record of 16 KiB by itself, and wake the peer as often. */
static bool buffer_writes(struct stream *stream)
{
	BIO *buffer = BIO_new(BIO_f_buffer());
	BIO *socket = BIO_new_socket(stream->fd, BIO_NOCLOSE);

	if (!buffer || !socket || BIO_set_write_buffer_size(buffer, WRITE_BUFFER) != 1) {
		BIO_free(buffer);
		BIO_free(socket);
		return false;
	}
	SSL_set0_wbio(stream->ssl, BIO_push(buffer, socket));
	return true;
}

bool stream_shake_hands(struct stream *stream, SSL *ssl)
{
	int result;

	stream->ssl = ssl;
	if (!ssl || !SSL_set_fd(ssl, stream->fd))
		return false;
	ERR_clear_error();
	do
		result = SSL_do_handshake(ssl);
	while (result != 1 && await_for(stream, SSL_get_error(ssl, result)));
	return result == 1 && buffer_writes(stream);
}

static long read_plain(const struct stream *stream, char *data, size_t size)
{
	long count;

	do
		count = read(stream->fd, data, size);
	while (count < 0 && errno == EAGAIN && await(stream, POLLIN));
	return count;
}

/* Takes all the records that have come whole. Gives the code that the last read ended with. */
static int read_records(struct stream *stream, char *data, size_t size, size_t *count)
{
	int code = SSL_ERROR_NONE;
	size_t more;

	pthread_mutex_lock(&stream->lock);
	ERR_clear_error();
	do {
		if (SSL_read_ex(stream->ssl, data + *count, size - *count, &more))
			*count += more;
		else
			code = SSL_get_error(stream->ssl, 0);
	} while (code == SSL_ERROR_NONE && *count < size && SSL_has_pending(stream->ssl));
	pthread_mutex_unlock(&stream->lock);
	return code;
}

long stream_read(struct stream *stream, char *data, size_t size)
{
	size_t count = 0;
	int code;

	if (!stream->ssl)
		return read_plain(stream, data, size);
	do
		code = read_records(stream, data, size, &count);
	while (count == 0 && await_for(stream, code));
	return count > 0 || code == SSL_ERROR_ZERO_RETURN ? (long)count : -1;
}

static bool write_plain(const struct stream *stream, const char *data, size_t size)
{
	while (size > 0) {
		long count = write(stream->fd, data, size);

		if (count >= 0) {
			data += count;
			size -= (size_t)count;
		} else if (errno != EAGAIN || !await(stream, POLLOUT)) {
			return false;
		}
	}
	return true;
}

static bool flush(struct stream *stream)
{
	bool is_flushed, may_retry;

	do {
		pthread_mutex_lock(&stream->lock);
		is_flushed = BIO_flush(SSL_get_wbio(stream->ssl)) == 1;
		may_retry = !is_flushed && BIO_should_retry(SSL_get_wbio(stream->ssl));
		pthread_mutex_unlock(&stream->lock);
	} while (may_retry && await(stream, POLLOUT));
	return is_flushed;
}

bool stream_write(struct stream *stream, const char *data, size_t size)
{
	int code;

	if (!stream->ssl || size == 0)
		return write_plain(stream, data, size);
	do {
		pthread_mutex_lock(&stream->lock);
		ERR_clear_error();
		code = SSL_get_error(stream->ssl,
				     SSL_write_ex(stream->ssl, data, size, &(size_t){0}));
		pthread_mutex_unlock(&stream->lock);
	} while (await_for(stream, code));
	return code == SSL_ERROR_NONE && flush(stream);
}

/* The write buffer is empty, and so takes the last alert at once. */
void stream_finish(struct stream *stream)
{
	if (stream->ssl) {
		pthread_mutex_lock(&stream->lock);
		SSL_shutdown(stream->ssl);
		pthread_mutex_unlock(&stream->lock);
		flush(stream);
	}
	shutdown(stream->fd, SHUT_WR);
}

/* TLS has its own mark for a proper end, so there what has been written can still arrive. */
void stream_break(struct stream *stream)
{
	const struct linger at_once = {.l_onoff = 1};

	if (!stream->ssl)
		setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	shutdown(stream->fd, stream->ssl ? SHUT_RDWR : SHUT_RD);
}

void stream_cleanup(struct stream *stream)
{
	SSL_free(stream->ssl);
	fd_cleanup(&stream->fd);
}
