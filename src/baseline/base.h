/*
 * The core of the baseline. A base is what the host had at one path when the session first touched
 * it. One rule gives safety: a change conflicts unless the host still has its base.
 */
#pragma once

#include "base/fs/version.h"

struct base {
	const char *path;
	/*
	 * Where the host replaced the entry before it was seen, this has its type and little else.
	 */
	struct entry entry;
	uint8_t hash[HASH_SIZE]; /* of content and attributes */
	bool has_hash;
	bool is_unknown;      /* the host may have had something else */
	bool is_mode_unknown; /* a directory whose mode and attributes were not seen in time */
	bool is_racy;	      /* seen so soon after a write that another may have the same times */
};

enum base_state {
	BASE_ABSENT,
	BASE_KNOWN,
	BASE_UNKNOWN
};

enum base_verdict {
	BASE_HOLDS,
	BASE_IS_LOST,
	BASE_HOLDS_IF_SAME_HASH,
};

enum base_state base_state(const struct base *base);
/* The rule, as far as the host's entry settles it. A directory holds while it is the same one. */
enum base_verdict base_judge(const struct base *base, const struct entry *host);
/* The whole rule. What cannot be read does not hold, and a fault is noted. */
bool base_still_holds(const struct base *base, struct version host);
/* Whether a version has the base's type, mode, content and attributes. */
bool base_has_same_content(const struct base *base, struct version version);

/* Whether it is an entry as the host has it, of which nothing else is known or doubted yet. */
bool base_is_bare(const struct base *base);
/* Hashes name in dir, unless that is no longer what base->entry says. */
void base_add_hash(struct base *base, int dir, const char *name);
/* The hash of a file whose content and attributes are data. */
void base_hash_bytes(const void *data, size_t size, uint8_t sum[HASH_SIZE]);
