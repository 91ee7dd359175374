/* SHA-256. */
#pragma once

#include <nettle/sha2.h>

enum {
	HASH_SIZE = SHA256_DIGEST_SIZE,
	HASH_TEXT_SIZE = 2 * HASH_SIZE + 1
};

struct hash {
	struct sha256_ctx state;
};

struct hash hash_begin(void);
void hash_add(struct hash *hash, const void *data, size_t size);
void hash_end(struct hash *hash, uint8_t sum[HASH_SIZE]);
void hash_end_text(struct hash *hash, char text[HASH_TEXT_SIZE]);
/* All three steps at once. */
void hash_text(const void *data, size_t size, char text[HASH_TEXT_SIZE]);
