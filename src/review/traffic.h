/* The hosts that a session reached or was denied, for people and as JSON. */
#pragma once

#include "session/session.h"

/* Adds an aligned line of plain ASCII for each host, but for no more than most of each outcome. */
void traffic_describe(const struct session *session, size_t most, struct strings *lines);
/* Adds the members "connections" and "connections_complete" to a JSON object. */
void traffic_add_json(struct bytes *out, const struct session *session);
