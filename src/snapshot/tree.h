/*
 * A directory tree in a content store, overlayfs's marks included. A directory's content is the
 * list of its entries, so all that two trees have in common is stored once. Each entry also says
 * which version of its original it is, by which the next tree finds unchanged files unread.
 */
#pragma once

#include "snapshot/content_store.h"

enum tree_flag {
	TREE_OPAQUE = 1 << 0,
	TREE_COPIED_UP = 1 << 1,
	TREE_WHITEOUT = 1 << 2,
	TREE_LINKED = 1 << 3,	/* a file with several names */
	TREE_RACY = 1 << 4,	/* a later write may have left the same times */
	TREE_LEFT_OUT = 1 << 5, /* there was such an entry, and the tree does not hold it */
};

struct tree_node {
	char *name;
	unsigned flags;
	struct entry original; /* mode 0 until it is captured */
	struct bytes attrs;
	struct content_id content; /* a file's bytes, a link's target or a directory's list */
	bool is_loaded;		   /* entries is that list */
	struct {
		struct tree_node *items; /* by name */
		size_t count, capacity;
	} entries;
};

/* Those that can fail give -1 and set errno. */

/* A directory of which only the list is known. Its names may be paths. */
struct tree_node tree_top(const struct content_id *list);
/* Reads a directory's entries, unless that is done. Any other node has none. */
MUST_CHECK int tree_load(struct tree_node *dir, const struct content_store *store);
/* Stores the list of its entries as its content. */
MUST_CHECK int tree_save(struct tree_node *dir, struct content_store *store);
/* In a directory that is loaded; NULL if there is none, or dir is NULL. */
struct tree_node *tree_find(const struct tree_node *dir, const char *name);
/* Gives it a node for each of the sorted names, and drops the others. Gives whether it dropped any.
 */
bool tree_match_names(struct tree_node *dir, const struct strings *names);
/* Whether two nodes are the same but for their times and inodes, and a directory's entries. */
bool tree_node_is_alike(const struct tree_node *a, const struct tree_node *b);
/*
 * Whether two trees differ by more than that: 1 or 0. Either may be NULL. An entry named skipped
 * does not count, at any depth.
 */
MUST_CHECK int tree_differs(struct tree_node *a, struct tree_node *b, const char *skipped,
			    const struct content_store *store);
/* Leaves only the name. */
void tree_node_clear(struct tree_node *node);
void tree_node_cleanup(struct tree_node *node);
