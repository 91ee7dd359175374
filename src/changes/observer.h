/*
 * A process beside the running command that notes what the host had (see observed.h): it lists the
 * reviewed directories, and hashes each host file as soon as the session first writes to it.
 */
#pragma once

#include <sys/types.h>

#include "session/session.h"

struct observer {
	int socket;
};

/* It holds alive_fd while it may write to the session, and ends when the caller does. */
int observer_start(struct observer *observer, const struct session *session, int alive_fd,
		   struct error *err);
/* Returns when all that it saw is in the log. */
void observer_stop(struct observer *observer);
