/*
 * Brings a stored tree up to date with a directory that may be changing. As with a mirror, each
 * pass reads only what differs from the pass before, so the last one is short.
 */
#pragma once

#include "base/error.h"
#include "snapshot/mirror.h"
#include "snapshot/tree.h"

enum tree_choice {
	TREE_TAKE,
	TREE_LEAVE_OUT, /* the tree says that there was something */
	TREE_PASS_OVER,
};

/* An entry of the directory. */
struct tree_question {
	const char *path;
	const struct entry *entry;
	const struct tree_node *earlier; /* what the tree has had there; its mode may be 0 */
	int state;			 /* the chooser's; an entry starts with its directory's */
};

struct tree_capture {
	struct content_store *store;
	/* NULL takes all. */
	enum tree_choice (*choose)(struct tree_question *question, void *context);
	void *context;
	const struct strings *mapped; /* sorted paths, which are read whatever their times say */
	bool reads_all;		      /* and so are all others */
	/* Large files are only ever replaced, by copies that keep the time of their originals. */
	bool trusts_mtime;
	enum mirror_result result; /* only ever rises */
	struct strings *not_taken; /* if set, gets the paths of the other two choices */
};

/* One pass for node, which stands for name in dir. That is taken without asking, as path. */
MUST_CHECK int tree_capture_pass(struct tree_capture *capture, struct tree_node *node, int dir,
				 const char *name, const char *path, int state, struct error *err);
