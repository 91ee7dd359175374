/* Tells from a client's first bytes what it speaks, and leaves those in the socket. */
#pragma once

#include "net/tls/contexts.h"

enum hello_kind {
	HELLO_PLAIN, /* it may be HTTP */
	HELLO_TLS,   /* with HTTP/1.1 among its protocols, or with none named */
	HELLO_OTHER
};

struct hello {
	enum hello_kind kind;
	struct host host; /* that TLS asks for, without a port; its name may be empty */
};

/* any is one of the secrets' hosts. A server that speaks first makes it HELLO_OTHER. */
struct hello hello_peek(const struct contexts *contexts, const struct host *any, int client,
			int server);
