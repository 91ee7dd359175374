/* What sudo changed in a session, in words and as JSON. A fault is noted. */
#pragma once

#include "session/session.h"

/* How the line with the command starts. If that were wrapped, a pasted name would be run. */
#define SYSTEM_REPORT_COMMAND "to install them for real: "

/* Adds no line if there is nothing. The lines are not escaped. */
void system_report_describe(const struct session *session, struct strings *lines);
/* Adds the member "system", likewise. */
void system_report_add_json(struct bytes *out, const struct session *session);
