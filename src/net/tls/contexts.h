/* How the TLS helper speaks to either side. After contexts_load it needs no file. */
#pragma once

#include "net/tls/library.h"
#include "net/tls/protocol.h"

struct contexts {
	SSL_CTX *inward, *outward;
	EVP_PKEY *key;
	STACK_OF(X509) * certificates; /* one for each host */
};

MUST_CHECK int contexts_load(struct contexts *contexts, const struct tls_setup *setup,
			     const struct bytes *identity, struct error *err);
/* Answers a client as host. Gives NULL on failure. */
SSL *contexts_answer_as(const struct contexts *contexts, const struct host *host);
/* Calls a server, which has to prove that it is host. Gives NULL on failure. */
SSL *contexts_call(const struct contexts *contexts, const struct host *host);
