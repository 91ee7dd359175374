/* One connection in the TLS helper, from the client's first bytes to its close. */
#pragma once

#include "net/tls/contexts.h"

/* Takes over fds, and returns at once. secrets and contexts stay for as long as the process. */
void tls_job_start(const struct proxied_secrets *secrets, const struct contexts *contexts,
		   const struct tls_job *job, const int fds[JOB_FD_COUNT]);
