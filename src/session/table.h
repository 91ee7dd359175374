/*
 * The form of a session's files other than its record: a line "ephemeral KIND VERSION", then
 * fields that are each a number (8 bytes, little-endian), a text (its bytes and a NUL) or a blob
 * (its size as a number, then its bytes), and last the SHA-256 of all that.
 */
#pragma once

#include "base/fs/fs.h"
#include "session/session.h"

/* Reads fields. Past the end it gives zeroes and empty texts, and is no longer sound. */
struct table {
	struct bytes data; /* texts and blobs that were read point into it */
	size_t at;
	bool unsound;
	const struct session *session;
	struct strings relocated; /* the paths that table_path had to make */
};

void table_begin(struct bytes *out, const char *kind);
/* For a kind that has a version beyond the first. */
void table_begin_version(struct bytes *out, const char *kind, int version);
void table_put_number(struct bytes *out, uint64_t number);
/* NULL is stored as the empty text. */
void table_put_text(struct bytes *out, const char *text);
void table_put_blob(struct bytes *out, const void *data, size_t size);
/* Their count, then each. */
void table_put_strings(struct bytes *out, const struct strings *strings);
void table_put_entry(struct bytes *out, const struct entry *entry);
/* Adds the checksum, and saves out durably at path in the session. */
MUST_CHECK int table_save(const struct session *session, const char *path, struct bytes *out,
			  struct error *err);

/* The same for what is written anew at each start, which should not wait for the disk. */
MUST_CHECK int table_save_unsynced(const struct session *session, const char *path,
				   struct bytes *out, struct error *err);
/* Records that are put one at a time, so that a large table is never in memory as a whole. */
struct table_records {
	size_t count;
	void (*put)(struct bytes *out, size_t index, const void *context);
	const void *context;
};

/* table_save of out followed by the records. */
MUST_CHECK int table_save_with(const struct session *session, const char *path, struct bytes *out,
			       const struct table_records *records, struct error *err);

/* Gives 1, or 0 if there is no such file. */
MUST_CHECK int table_load(struct table *table, const struct session *session, const char *path,
			  const char *kind, struct error *err);
/* The same, of any version up to newest. */
MUST_CHECK int table_load_up_to(struct table *table, const struct session *session,
				const char *path, const char *kind, int newest, struct error *err);
bool table_has_more(const struct table *table);
uint64_t table_number(struct table *table);
const char *table_text(struct table *table);
/* A text that is an absolute path, as it is now; see session/relocate.h. */
const char *table_path(struct table *table);
void table_paths(struct table *table, struct strings *paths);
/* A copy of the text, or NULL if it is empty. */
char *table_optional_text(struct table *table);
const void *table_blob(struct table *table, size_t *size);
void table_strings(struct table *table, struct strings *strings);
struct entry table_entry(struct table *table);
void table_cleanup(struct table *table);
