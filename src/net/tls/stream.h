/* One side of a connection, with or without TLS. One thread may read while another writes. */
#pragma once

#include <pthread.h>

#include "base/mem.h"
#include "net/tls/library.h"

struct stream {
	int fd;	  /* it does not block; the functions here do */
	SSL *ssl; /* or NULL */
	pthread_mutex_t lock;
};

/* Takes over ssl, which may be NULL after a failure. */
MUST_CHECK bool stream_shake_hands(struct stream *stream, SSL *ssl);
/* Waits for the first byte, and for no more. Gives 0 at a proper end, and -1 at any other. */
long stream_read(struct stream *stream, char *data, size_t size);
MUST_CHECK bool stream_write(struct stream *stream, const char *data, size_t size);
/* Says that all has been written. */
void stream_finish(struct stream *stream);
/* Ends both directions in a way that no peer takes for the end of the data. */
void stream_break(struct stream *stream);
void stream_cleanup(struct stream *stream);
