/* Writes a stored tree out as a directory. It needs the owner's rights. */
#pragma once

#include "base/error.h"
#include "snapshot/tree.h"

/* What the other tree of a restoring is for. */
enum tree_other {
	OTHER_UNUSED,
	/* It is being replaced. A file that differs gets the present time, as from a checkout. */
	OTHER_IS_REPLACED,
	/* The two are only compared, so what they have in common is not written. Nor is a .git. */
	OTHER_IS_COMPARED,
};

struct tree_restoring {
	const struct content_store *store;
	enum tree_other use_of_other;
	/* If set, it is told of each node that is written or was left out. */
	void (*tell)(const char *path, const struct tree_node *node, void *context);
	void *context;
};

/* Makes name in dir, which stands for the absolute path. other may be NULL. */
MUST_CHECK int tree_restore(const struct tree_restoring *restoring, struct tree_node *node,
			    struct tree_node *other, int dir, const char *name, const char *path,
			    struct error *err);
