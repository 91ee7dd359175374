/* The proxy's side: it passes a connection to a secret's host on to the TLS helper. */
#pragma once

#include <sys/types.h>

#include "net/attempt.h"
#include "net/tls/protocol.h"

struct tls_helper {
	const struct proxied_secrets *secrets;
	char *program;
	struct bytes trusted; /* these two as in struct tls_setup */
	struct strings trusted_dirs;
	int identity; /* -1 if no secret has a host */

	pid_t pid; /* 0 until the first connection */
	int socket;
};

#define TLS_HELPER_INIT ((struct tls_helper){.identity = -1, .socket = -1})

/* For an attempt that has reached its server. Gives NULL if no secret is meant for that. */
struct tls_job *tls_helper_job_for(const struct tls_helper *helper, const struct attempt *attempt);
/* Starts the helper if need be. Gives our end of the job's channel, or -1 and errno. */
int tls_helper_take(struct tls_helper *helper, const struct tls_job *job, int client, int server,
		    const struct bytes *greeting);
/* Ends the process, and with it every connection that it still has. */
void tls_helper_stop(struct tls_helper *helper);
void tls_helper_cleanup(struct tls_helper *helper);
