/*
 * A change in terms that hold on any checkout: a relative path, and what it held before and after,
 * by content. capture.h makes them from a session, and restore.h makes a session from them.
 */
#pragma once

#include "base/fs/fs.h"
#include "base/fs/version.h"
#include "base/hash.h"
#include "base/layout.h"

/*
 * What tells one side of a change from any other, on any machine. A mode of 0 means that there is
 * nothing.
 */
struct fingerprint {
	uint32_t mode;
	bool is_known; /* false for a base of which only the type is sure */
	uint64_t size; /* with hash: of a file's bytes or a link's target */
	uint8_t hash[HASH_SIZE];
	struct bytes attrs; /* the user.* ones, as attrs.h lists them */
};

struct snapshot_item {
	char *path; /* relative to the workspace; empty for the workspace itself */
	struct fingerprint base, new;
	int64_t mtime;
	char *link;    /* the earlier path of which it is a hard link, or NULL */
	bool has_text; /* the base's bytes go with it */
};

struct snapshot_items {
	struct snapshot_item
		*items; /* in tree order, with every directory on the way to a change */
	size_t count, capacity;
	uint32_t umask; /* of the machine that made them */
};

const struct snapshot_item *snapshot_items_find(const struct snapshot_items *list,
						const char *path);
void snapshot_items_cleanup(struct snapshot_items *list);
/* Whether it is of a type that cannot be carried, such as a FIFO. */
bool snapshot_item_is_special(uint32_t mode);

/* Gives -1 and sets errno. */
MUST_CHECK int fingerprint_take(struct fingerprint *fingerprint, struct version version);
bool fingerprint_same_content(const struct fingerprint *a, const struct fingerprint *b);
void fingerprint_cleanup(struct fingerprint *fingerprint);

/* Steps through a list of attributes. Gives the name of the one at *at, or NULL at the end. */
const char *attrs_next(const struct bytes *attrs, size_t *at, struct bytes *value);
void attrs_add(struct bytes *attrs, const char *name, const struct bytes *value);
/* Adds those of all that are the user's, or else those that are not: the ACLs. */
void attrs_pick(struct bytes *attrs, const struct bytes *all, bool users);
/* The calling process's. */
uint32_t snapshot_umask(void);
