#include "base/hash.h"

#include <nettle/version.h>
#include <stdio.h>

struct hash hash_begin(void)
{
	struct hash hash;

	sha256_init(&hash.state);
	return hash;
}

void hash_add(struct hash *hash, const void *data, size_t size)
{
	if (size > 0)
		sha256_update(&hash->state, size, data);
}

void hash_end(struct hash *hash, uint8_t sum[HASH_SIZE])
{
#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(&hash->state, sum);
#else
	sha256_digest(&hash->state, HASH_SIZE, sum);
#endif
}

void hash_end_text(struct hash *hash, char text[HASH_TEXT_SIZE])
{
	uint8_t sum[HASH_SIZE];

	hash_end(hash, sum);
	for (size_t i = 0; i < HASH_SIZE; i++)
		snprintf(text + 2 * i, 3, "%02x", sum[i]);
}

void hash_text(const void *data, size_t size, char text[HASH_TEXT_SIZE])
{
	struct hash hash = hash_begin();

	hash_add(&hash, data, size);
	hash_end_text(&hash, text);
}
