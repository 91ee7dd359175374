/*
 * Byte strings, each stored once and found by its SHA-256. Small ones are appended to one file,
 * because a file for each takes three times as long to write. A large one is a file of its own,
 * which can be a reflink and have holes.
 *
 * One process at a time may add. What it adds is taken out again unless it is kept, and readers of
 * what was kept need no lock. On failure these give -1 and set errno; damage is EBADMSG.
 */
#pragma once

#include "base/fs/fs.h"
#include "base/hash.h"
#include "session/table.h"

struct content_id {
	uint8_t hash[HASH_SIZE];
	uint64_t size;
	uint64_t offset; /* in the pack; 0 for a file of its own */
};

struct content_store {
	int dir; /* borrowed */
	int pack;
	bool is_writable;
	uint64_t kept_size, size; /* of the pack */
	struct {
		struct content_id *items;
		size_t count, capacity;
	} known;
	size_t indexed;	 /* how many of those the index file has */
	uint32_t *slots; /* a hash table of their numbers, from 1 */
	size_t slot_count;
	struct strings large; /* the files that are not kept yet */
};

#define CONTENT_STORE_INIT ((struct content_store){.dir = -1, .pack = -1})

MUST_CHECK int content_store_open(struct content_store *store, int dir);
/* kept_size is the pack's size when it was last kept. A killed writer's rest is cut off there. */
MUST_CHECK int content_store_open_to_add(struct content_store *store, int dir, uint64_t kept_size);
MUST_CHECK int content_store_add(struct content_store *store, const struct bytes *content,
				 struct content_id *id);
/* The first size bytes of a regular file. If it has fewer, errno is ENODATA. */
MUST_CHECK int content_store_add_file(struct content_store *store, int fd, uint64_t size,
				      struct content_id *id);
/* Makes all durable. Then the caller stores the pack's size, and then calls the next. */
MUST_CHECK int content_store_sync(struct content_store *store);
void content_store_keep(struct content_store *store);

MUST_CHECK int content_store_read(const struct content_store *store, const struct content_id *id,
				  struct bytes *out);
/* Into an empty file. */
MUST_CHECK int content_store_copy(const struct content_store *store, const struct content_id *id,
				  int fd);
void content_store_cleanup(struct content_store *store);

bool content_id_equal(const struct content_id *a, const struct content_id *b);
void content_id_put(struct bytes *out, const struct content_id *id);
struct content_id content_id_get(struct table *table);
