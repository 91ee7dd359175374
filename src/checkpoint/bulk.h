/*
 * What no checkpoint holds: the directories that the host's git ignores, and the large files that
 * it does. A small one, such as .env, is held. As in the review, a rule that the session added does
 * not count.
 */
#pragma once

#include "changes/outside.h"
#include "git/ignore_query.h"

enum {
	BULK_FILE_SIZE = 16 << 20
};

struct bulk {
	struct ignore_query by_rules, by_index;
};

#define BULK_INIT ((struct bulk){IGNORE_QUERY_INIT, {.with_index = true}})

/* For the session's entry at a reviewed path. was_bulk spares the look at git's index. */
bool bulk_is(struct bulk *bulk, const struct layout *layout, const struct outside *outside,
	     const char *path, const struct entry *entry, bool was_bulk);
void bulk_cleanup(struct bulk *bulk);
