/* Takes back what the sandbox's rename helper was in the middle of when the sandbox ended. */
#pragma once

#include "session/session.h"

/*
 * No layer may be mounted. It replaces no file: what cannot go back stays where it is, and the
 * review shows it. It is safe to do again after a crash.
 */
void rename_recover(const struct session *session);
