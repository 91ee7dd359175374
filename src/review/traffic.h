/* The hosts that a session reached or was denied, for people and as JSON. */
#pragma once

#include "session/session.h"

/* Adds an aligned line of plain ASCII for each host, but for no more than most of each outcome. */
void traffic_describe(const struct session *session, size_t most, struct strings *lines);
/* Whether anything was denied, or failed at the user's proxy. */
bool traffic_has_trouble(const struct session *session);
/*
 * Adds HOST:PORT of each denial that the user may well want to lift, and that has not been reached
 * since. With only_local, just those of this machine and its local network.
 */
void traffic_list_denied(const struct session *session, bool only_local, struct strings *targets);
bool traffic_has_local_denials(const struct session *session);
/* Adds the members "connections" and "connections_complete" to a JSON object. */
void traffic_add_json(struct bytes *out, const struct session *session);
