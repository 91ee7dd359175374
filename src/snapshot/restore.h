/*
 * Writes portable changes into a new session, as if a command had made them here. The list has
 * passed the checks of archive/manifest.h; all that is written is as untrusted as an agent's work.
 */
#pragma once

#include "changes/changes.h"
#include "snapshot/item.h"
#include "baseline/texts.h"

struct planting {
	struct changes changes; /* only for the roots of the layers */
	const struct portables *list;
	uint32_t umask;
	struct cursor upper, host;
	struct texts texts;
	struct baseline bases;
	struct strings paths;			    /* of the bases */
	struct strings unreviewed, in_repositories; /* the relative paths that are left out */
	bool covers_unknown; /* an item replaces a directory that only this checkout has */
};

#define PLANTING_INIT ((struct planting){.upper = CURSOR_AT(-1), .host = CURSOR_AT(-1)})

/* The new side's content. */
struct seed {
	const char *target; /* of a symlink */
	/* Writes a regular file's bytes to fd. It is not called for what is left out. */
	int (*fill)(void *context, int fd, struct error *err);
	void *context;
};

/* The session's layers are prepared and its repositories pinned; the caller has the owner's rights.
 */
MUST_CHECK int plant_begin(struct planting *planting, const struct session *session,
			   const struct portables *list, struct error *err);
/* For each item, in order. */
MUST_CHECK int plant_item(struct planting *planting, const struct portable *item,
			  const struct seed *seed, struct error *err);
MUST_CHECK int plant_text(struct planting *planting, const struct bytes *text, struct error *err);
/* Saves the baseline. The session must be settled next. */
MUST_CHECK int plant_end(struct planting *planting, struct strings *notices, struct error *err);
void planting_cleanup(struct planting *planting);
