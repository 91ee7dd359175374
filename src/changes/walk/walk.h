/*
 * Walks the upper directories beside the host's, and finds what the session changed. The cost
 * follows the size of the change: the host is listed only where the session covered a directory.
 * It only reads. Settling, which writes, listens to the same walk (changes/settle/settle.h).
 */
#pragma once

#include "changes/walk/node.h"

enum finding {
	FOUND_WORK,	/* a change, a directory above one, or an entry that must stay for another
			   reason */
	FOUND_NO_WORK,	/* the next run may as well see the host's entry */
	FOUND_UNJUDGED, /* not for the review: it is scratch, another layer's, or git's own */
	FOUND_MISSING,	/* the host has it, and the session's covered directory has not */
	FOUND_ENTERED,	/* a directory, before its entries */
};

struct walk_listener {
	void (*hear)(void *context, const struct node *node, enum finding finding);
	void *context;
};

/* Adds the changes to files. listener may be NULL; with one, the layers must stand still. */
MUST_CHECK int walk_layers(struct changes *changes, const struct walk_listener *listener,
			   struct error *err);
