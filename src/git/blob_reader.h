/*
 * Reads many of one work tree's blobs with a few processes. Whatever goes wrong with those, git is
 * asked once more about that blob alone, and only that answer can say no.
 */
#pragma once

#include "git/dialogue.h"
#include "session/session.h"

/* Zero-initialised, it has read nothing. It serves one repository. */
struct blob_reader {
	char *tree;
	bool may_write_crlf; /* by the config, where no attribute says so */
	struct dialogue blobs, attributes;
};

/* Adds the blob as it is stored. */
bool blob_reader_stored(struct blob_reader *reader, const struct session *session,
			const struct repository *repository, const char *id, struct bytes *out);
/* Adds it as a checkout writes it to name. Gives false if git cannot. */
bool blob_reader_checked_out(struct blob_reader *reader, const struct session *session,
			     const struct repository *repository, const char *name, const char *id,
			     struct bytes *out);
void blob_reader_cleanup(struct blob_reader *reader);
