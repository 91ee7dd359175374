/* The hosts that URLs name, and the URLs of registries and servers in a file of settings. */
#pragma once

#include "config/hosts/hosts.h"

/* Takes a URL of the web or of git, or git's [USER@]HOST:PATH. The host then has a port. */
bool url_read_host(const char *url, struct host *host);
/*
 * Calls visit for each URL outside comments, with the key that it stands under: in lower case, and
 * without the signs between its words. The text may be JSON, TOML, INI, YAML or XML.
 */
void urls_find(const char *text,
	       void (*visit)(const char *key, const char *url, const struct host *host,
			     void *context),
	       void *context);
/* A key in that form. */
char *urls_fold_key(const char *key, size_t size) __attribute__((returns_nonnull));
