/* What sudo changed in a session, in words and as JSON. A fault is noted. */
#pragma once

#include "session/session.h"

/* Adds no line if there is nothing. The lines are not escaped. */
void system_report_describe(const struct session *session, struct strings *lines);
/* Adds the member "system", likewise. */
void system_report_add_json(struct bytes *out, const struct session *session);
