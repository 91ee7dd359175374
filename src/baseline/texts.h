/*
 * The base texts of a session, for merging: what the host had in the files that it changed. Each is
 * found by its base's hash and checked against it, so the file needs no sync, and to lose a text
 * only turns a merge into a conflict. One process at a time may add to it.
 */
#pragma once

#include "baseline/base.h"
#include "session/session.h"

enum {
	TEXT_LIMIT = 4 << 20 /* a larger file is not merged */
};

struct text_place {
	uint8_t hash[HASH_SIZE];
	uint64_t offset; /* of its record; 0 in a free place */
};

/* Needs only session to be set; the file is opened on first use. */
struct texts {
	const struct session *session;
	bool is_open, is_writable;
	int failure; /* errno, if the file could not be read. Then nothing is added, or cut off */
	int fd;
	uint64_t size;
	struct text_place *places; /* a hash table */
	size_t count, capacity;
};

/* Whether content can be merged at all. */
bool texts_is_text(const void *data, size_t size);
/* Stores a text without extended attributes: its hash is the SHA-256 of its bytes. */
MUST_CHECK int texts_add(struct texts *texts, const void *data, size_t size, struct error *err);
/* Like base_add_hash, and keeps the text if it is one. */
void texts_add_file(struct texts *texts, struct base *base, int dir, const char *name);
bool texts_have(struct texts *texts, const struct base *base);
/* Adds the base's content to out, if that is known. */
bool texts_find(struct texts *texts, const struct base *base, struct bytes *out);
void texts_cleanup(struct texts *texts);
