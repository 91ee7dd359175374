/*
 * Walks a tree, confined as in fs.h, with the names of each directory in sorted order. It enters
 * only the directories that the caller asks for. There is no limit on depth: it does not recurse,
 * and holds a bounded number of descriptors.
 *
 *	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(dir, "src", "/work/src");
 *
 *	while (tree_walk_next(&walk))
 *		if (walk.type == DT_DIR)
 *			tree_walk_enter(&walk);
 *	return tree_walk_check(&walk);
 */
#pragma once

#include <dirent.h>

#include "base/fs/fs.h"

enum {
	/*
	 * For work that follows two trees in step. That does recurse, with two descriptors for each
	 * level, and the usual limit is 1024. What lies deeper cannot be reviewed or committed.
	 */
	TWO_TREES_DEPTH_LIMIT = 400
};

struct tree_walk {
	/* The entry at hand. All of this is borrowed until the next call. */
	int dir;
	const char *name; /* relative to dir */
	const char *path; /* the top's path, followed by the names that lead here */
	int type;	  /* a DT_ value */
	uint64_t inode;	  /* as the directory lists it; 0 for the top */
	size_t depth;	  /* 0 for the top */
	bool is_leaving;  /* see tree_walk_enter_and_return */

	struct tree_walk_state *state;
};

/* Starts at name in dir, which is the first entry if it is there. dir is borrowed. */
struct tree_walk tree_walk_at(int dir, const char *name, const char *path);
/* Starts with the entries of that directory. One that is not there is empty. */
struct tree_walk tree_walk_below(int dir, const char *name, const char *path);

/* Moves to the next entry. Gives false at the end. */
bool tree_walk_next(struct tree_walk *walk);

/* The entries of the directory at hand come next. Gives false if it is gone or cannot be read. */
bool tree_walk_enter(struct tree_walk *walk);
/* The same, and after them the directory comes once more, with is_leaving set. */
bool tree_walk_enter_and_return(struct tree_walk *walk);
/* Its entries come after all that is known so far, which makes a walk breadth first. */
void tree_walk_enter_later(struct tree_walk *walk);

/* Whether the directory at hand is known to hold no directory. Far cheaper than a listing. */
bool tree_walk_is_at_leaf(const struct tree_walk *walk);

/* Gives -1 and sets errno if a directory could not be read. One that vanished is no failure. */
MUST_CHECK int tree_walk_check(const struct tree_walk *walk);
void tree_walk_cleanup(struct tree_walk *walk);
