/*
 * Puts placeholders where a stream has secrets, also in base64 and with JSON's or a URL's escapes.
 * The size never changes. Only bytes that may be the start of a secret wait for what follows.
 */
#pragma once

#include "config/secrets/proxied.h"

struct spelling {
	struct bytes secret, placeholder; /* of one size */
};

struct spellings {
	struct spelling *items;
	size_t count, capacity;
};

void spellings_add(struct spellings *spellings, const struct proxied_secret *secret);
/* For text that is whole. */
void spellings_replace(const struct spellings *spellings, char *data, size_t size);
void spellings_cleanup(struct spellings *spellings);

struct scrubber {
	const struct spellings *spellings;
	struct bytes window;
	size_t kept;  /* where the part of the window begins that may yet turn out to be a secret */
	size_t given; /* how much of the window the caller has had */
};

/*
 * Gives what may be passed on, which lasts until the next call. With is_last that is everything; a
 * secret that goes on after that still has its rest replaced.
 */
struct bytes scrubber_feed(struct scrubber *scrubber, const char *data, size_t size, bool is_last);
void scrubber_cleanup(struct scrubber *scrubber);
