/*
 * Writes a snapshot's items into a new session, as if a command had made them here. The list has
 * passed the checks of archive/manifest.h; all that is written is as untrusted as an agent's work.
 */
#pragma once

#include "baseline/baseline.h"
#include "baseline/texts.h"
#include "changes/changes.h"
#include "snapshot/item.h"

struct restoring {
	struct changes changes; /* only for the roots of the layers */
	const struct snapshot_items *list;
	uint32_t umask;
	struct cursor upper, host;
	struct texts texts;
	struct baseline bases;
	struct strings paths;			    /* of the bases */
	struct strings unreviewed, in_repositories; /* the relative paths that are left out */
	bool covers_unknown; /* an item replaces a directory that only this checkout has */
};

#define RESTORING_INIT ((struct restoring){.upper = CURSOR_AT(-1), .host = CURSOR_AT(-1)})

/* The new side's content. */
struct restored_item {
	const char *target; /* of a symlink */
	/* Writes a regular file's bytes to fd. It is not called for what is left out. */
	int (*fill)(void *context, int fd, struct error *err);
	void *context;
};

/*
 * The session's layers are prepared and its repositories pinned; the caller has the owner's rights.
 */
MUST_CHECK int restore_begin(struct restoring *restoring, const struct session *session,
			     const struct snapshot_items *list, struct error *err);
/* For each item, in order. */
MUST_CHECK int restore_item(struct restoring *restoring, const struct snapshot_item *item,
			    const struct restored_item *restored_item, struct error *err);
MUST_CHECK int restore_text(struct restoring *restoring, const struct bytes *text,
			    struct error *err);
/* Saves the baseline. The session must be settled next. */
MUST_CHECK int restore_end(struct restoring *restoring, struct strings *notices, struct error *err);
void restoring_cleanup(struct restoring *restoring);
