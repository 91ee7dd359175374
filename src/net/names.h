/*
 * Which names the command was given which addresses for. A SYN carries only an address, while
 * rules, the log and another proxy go by name. All of it is safe in threads.
 *
 * A name that must not or cannot be looked up gets a stand-in: an address from 198.19.128.0/17 that
 * means that name and nothing else.
 */
#pragma once

#include "config/hosts/hosts.h"

void names_remember(const char *name, const struct address *address);
bool names_has_answered(const char *name, const struct address *address);
/* Gives false once there is none left. */
bool names_make_stand_in(const char *name, struct address *address);
bool names_is_in_stand_in_range(const struct address *address);
/*
 * Fills host with a name of address: one that a rule admits on this port, or else the latest. Gives
 * false if it has none.
 */
bool names_find(const struct address *address, uint16_t port, const struct host_rules *rules,
		struct host *host);
