/* The generated files of /etc: they name this user and this sandbox, and nobody else. */
#pragma once

#include "sandbox/sandbox.h"

enum {
	IDENTITY_PASSWD,
	IDENTITY_GROUP,
	IDENTITY_NSSWITCH,
	IDENTITY_HOSTNAME,
	IDENTITY_HOSTS,
	IDENTITY_RESOLVER,
	IDENTITY_COUNT
};

struct identity {
	struct bytes files[IDENTITY_COUNT];
};

extern const char *const identity_paths[IDENTITY_COUNT];

/* Asks the host's name service, so it must run while the host's root is still in place. */
void identity_make(struct identity *identity, const struct sandbox *sandbox);
/* The content for one of identity_paths. */
const struct bytes *identity_file(const struct identity *identity, const char *path);
void identity_cleanup(struct identity *identity);
