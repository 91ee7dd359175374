/* What the two directions of one opened connection share. Each runs in a thread of its own. */
#pragma once

#include <stdatomic.h>

#include "config/secrets/proxied.h"

enum {
	UNANSWERED_LIMIT = 256
};

/* What a reply's reader has to know of its request. */
enum request_kind {
	REQUEST_PLAIN,
	REQUEST_HEAD,
	REQUEST_WEBSOCKET
};

struct exchange {
	/* Those whose host the server is. Their texts are borrowed. */
	struct proxied_secrets secrets;
	bool has_tls;
	/* A ring: requests add to it, and each reply that is whole takes the oldest out. */
	enum request_kind unanswered[UNANSWERED_LIMIT];
	_Atomic size_t asked, answered;
};

/* Where one direction's bytes go. */
struct outlet {
	struct bytes pending;
	bool (*send)(void *context, const char *data, size_t size);
	void *context;
};

static inline bool outlet_flush(struct outlet *outlet)
{
	bool is_sent = outlet->pending.size == 0 ||
		       outlet->send(outlet->context, outlet->pending.data, outlet->pending.size);

	bytes_truncate(&outlet->pending, 0);
	return is_sent;
}
