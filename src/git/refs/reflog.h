/* Carries the session's reflog entries over, so that main@{1} means what it meant inside. */
#pragma once

#include "session/session.h"

/* The message of an entry by which a ref of the session's followed the host. It is not carried. */
#define REFLOG_FOLLOWED "ephemeral: follow the host"

/*
 * For each ref that the host now has as the session left it, puts the session's entries in the
 * place of those that the commit itself made, whose message is reason. Doing it twice adds nothing.
 * A log that cannot be carried is left as it is, since no ref depends on it; a fault is noted.
 */
void reflog_carry(const struct session *session, size_t repository, const char *reason);
