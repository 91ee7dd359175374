/* Reads an archive into a new session. Nothing in it is trusted. */
#pragma once

#include "archive/manifest.h"
#include "archive/reader.h"

#define UNPACK_DEFAULT_LIMIT (UINT64_C(4) << 30)

struct unpacking {
	struct reader reader;
	struct manifest manifest;
	char *checksum; /* what the last member must hold */
};

/* What an archive counts against the limit, given the size of its manifest's text. */
uint64_t unpack_size(const struct manifest *manifest, uint64_t own_size);
/* Reads and checks the manifest, and writes nothing. limit is in bytes. */
MUST_CHECK int unpack_begin(struct unpacking *unpacking, int fd, uint64_t limit, struct error *err);
/*
 * Reads the rest into a session that is prepared as for a run, and must be settled next. After a
 * failure the session is to be removed.
 */
MUST_CHECK int unpack_into(struct unpacking *unpacking, const struct session *session,
			   struct strings *notices, struct error *err);
void unpacking_cleanup(struct unpacking *unpacking);
