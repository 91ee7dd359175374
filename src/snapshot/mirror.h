/*
 * A copy of a tree that may be changing, overlayfs's marks included. Each pass copies only what
 * differs from the pass before, so the last one, for which the writers are held still, is short.
 */
#pragma once

#include "base/error.h"
#include "base/fs/fs.h"

enum mirror_choice {
	MIRROR_SKIP,
	MIRROR_SOME, /* ask again for each entry in it */
	MIRROR_ALL
};

struct mirror_node {
	char *name;
	struct entry original; /* mode 0 if it has no copy */
	bool is_racy;	       /* a later write may have left the same times */
	struct {
		struct mirror_node *items; /* by name */
		size_t count, capacity;
	} entries;
};

struct mirror {
	char *from, *to;  /* absolute paths with the same last name; to is made */
	const char *root; /* the path that from stands for */
	/* NULL takes all. */
	enum mirror_choice (*choose)(const char *path, const struct mirror *mirror);
	const void *context;
	int layer;
	struct mirror_node top;
};

enum mirror_result {
	MIRROR_SAME,
	MIRROR_UPDATED,
	MIRROR_TORN /* something changed while it was being copied */
};

/* The files of mapped (sorted) are copied whatever their times say. Gives a mirror_result. */
MUST_CHECK int mirror_pass(struct mirror *mirror, const struct strings *mapped, struct error *err);
/* Calls visit with the path and the original of each copy. */
void mirror_each(const struct mirror *mirror,
		 void (*visit)(const char *path, const struct entry *original, void *context),
		 void *context);
void mirror_cleanup(struct mirror *mirror);
