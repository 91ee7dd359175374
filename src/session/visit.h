/*
 * A visit is a run that only holds a kept session open for an editor. It lasts while any visitor is
 * connected to its socket, gives way to a command that needs the session, and leaves the record
 * saying how the run before it ended.
 */
#pragma once

#include "session/session.h"

#define VISIT_SOCKET "visitors" /* in the session's directory */

/* The messages on that socket, of one byte each. */
enum {
	VISIT_STAY = 's',    /* from a visitor */
	VISIT_END = 'e',     /* from a command that needs the session */
	VISIT_GRANTED = 'g', /* the answer to either, unless the visit is ending anyway */
};

bool session_is_visited(const struct session *session);
/* Sets the latest run's ending aside, in the record. */
void visit_begin(struct session *session);
/* Puts it back, if there was a visit. */
void visit_finish(struct session *session);

/* A descriptor that keeps the visit going; or -1, once the visit is over. */
int visit_join(const struct session *session);
/* Ends the visit, if the record tells of one, and waits for that. */
void visit_end(struct session *session);
