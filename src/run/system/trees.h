/* The directories that --sudo makes writable. */
#pragma once

#include "base/text.h"

enum tree_kind {
	TREE_SHOWN,  /* the host's directory lies below, as every sandbox shows it */
	TREE_SPLIT,  /* the same but for a mount in it, so the seed has copies of its files */
	TREE_PUBLIC, /* the host's may hold secrets, so there is only what the seed has */
	TREE_MOUNT,  /* a mount in a split tree, which stays read-only */
};

struct system_trees {
	struct system_tree {
		char *path;
		enum tree_kind kind;
	} * items;
	size_t count, capacity;
};

/* Those of this host, outer ones first. A fault is noted; see base/failure.h. */
void system_trees_find(struct system_trees *trees);
/* The innermost that holds path, or NULL. */
const struct system_tree *system_trees_holding(const struct system_trees *trees, const char *path);
void system_trees_cleanup(struct system_trees *trees);
