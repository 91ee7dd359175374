#include "session/waiting.h"

#include <unistd.h>

#define WAITING_FILE "waiting"

void waiting_set(const struct session *session, bool is_waiting)
{
	unlinkat(session->fd, WAITING_FILE, 0);
	if (is_waiting)
		best_effort(
			fs_create(session->fd, WAITING_FILE, "", 0, 0600)); /* it is only shown */
}

bool waiting_is(const struct session *session)
{
	return session->state == SESSION_RUNNING &&
	       faccessat(session->fd, WAITING_FILE, F_OK, AT_EACCESS) == 0;
}
