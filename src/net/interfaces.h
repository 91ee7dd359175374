/*
 * The addresses and routes of the sandbox's network. Every route ends on its own loopback, where a
 * packet is seen by net/packets.h and answered by nobody else.
 */
#pragma once

#include "base/error.h"
#include "config/hosts/address.h"

/* The sandbox's own: 192.0.0.2, which RFC 7335 keeps for use within one machine, and fd65::2. */
extern const struct address interfaces_own_v4, interfaces_own_v6;

MUST_CHECK int interfaces_route_v4(struct error *err);
/* Gives false, and leaves IPv6 unreachable, where this machine has none to offer. */
bool interfaces_route_v6(void);
/* Adds a link that carries nothing, if the kernel can. Without one a browser says it is offline. */
void interfaces_add_idle_link(void);
