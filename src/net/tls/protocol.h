/*
 * What the proxy and the TLS helper tell each other. The helper's standard input is a socket, on
 * which it gets its setup and then each connection.
 */
#pragma once

#include "config/secrets/proxied.h"

#define TLS_PROGRAM "ephemeral-tls"
/* Where the sandbox has the certificates to trust. */
#define TLS_INSIDE "/run/ephemeral-tls"
#define TLS_AUTHORITY TLS_INSIDE "/authority.pem"
/* The first argument. Both programs are of one build, unless an upgrade came during the run. */
#define TLS_MAKE_AUTHORITY "authority-1"
#define TLS_SERVE "serve-1"

struct tls_setup {
	struct proxied_secrets secrets;
	struct bytes trusted;	     /* the certificates that a far side is verified by, as PEM */
	struct strings trusted_dirs; /* and directories of further ones */
};

/* The descriptors that come with the setup, both files in memory. */
enum {
	SETUP_TEXT,
	SETUP_IDENTITY, /* the key and the certificates with which the helper answers */
	SETUP_FD_COUNT
};

/* The descriptors that come with a struct tls_job. */
enum {
	JOB_CLIENT,
	JOB_SERVER,
	/*
	 * One message waits on it, with what the proxy has read of the client. The helper sends why
	 * the connection failed, if it did; a NUL once all of the client's has gone out; and closes
	 * it at the end.
	 */
	JOB_CHANNEL,
	JOB_FD_COUNT
};

enum {
	JOB_GREETING_LIMIT = 64 << 10,
	JOB_PROBLEM_LIMIT = 256
};

struct tls_job {
	bool leads_to[PROXIED_LIMIT]; /* for each secret, whether the server may be its host */
};

void tls_setup_format(const struct proxied_secrets *secrets, const struct bytes *trusted,
		      const struct strings *trusted_dirs, struct bytes *out);
/* Cuts text up in place. Gives false if it is not what tls_setup_format wrote. */
bool tls_setup_parse(struct bytes *text, struct tls_setup *setup);
