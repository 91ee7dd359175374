/* Named sets of hosts, as in --allow-host @npm. */
#pragma once

#include "base/error.h"
#include "config/hosts/hosts.h"

/* Adds what one value of --allow-host stands for: a rule, or the rules of a set. */
MUST_CHECK int hostsets_expand(const char *value, struct host_rules *rules, struct error *err);
/* The first set that admits host, as "@npm"; or NULL. */
const char *hostsets_find(const struct host *host);
