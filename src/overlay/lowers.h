/*
 * What a session is shown in place of the host's entries. Between a layer's upper directory and the
 * host lie up to three more, from the top:
 *
 *   pin       git's own files, and the files that stay with the session's HEAD; see git/pin.h
 *   checkout  in a frozen session, the commit's files; see git/checkout/frozen.h
 *   mask      in a frozen session, whiteouts for all of the host's that git does not ignore
 *
 * Only ephemeral writes to them.
 */
#pragma once

#include "base/fs/version.h"
#include "session/session.h"

enum lower_kind {
	LOWER_PIN,
	LOWER_CHECKOUT,
	LOWER_MASK,
	LOWER_COUNT
};

/* One directory, as those three have it. */
struct lowers {
	int dirs[LOWER_COUNT]; /* FS_ABSENT where one adds nothing */
	bool hides_host;
};

#define LOWERS_INIT ((struct lowers){.dirs = {FS_ABSENT, FS_ABSENT, FS_ABSENT}})

/* These note a fault; see base/failure.h. */

struct lowers lowers_open(const struct session *session, int layer);
struct lowers lowers_enter(const struct lowers *lowers, const char *name);
/* Gives false if the host's entry shows at name. Else *given is what does, which may be nothing. */
bool lowers_find(const struct lowers *lowers, const char *name, struct version *given);
/* The same answer for a path below. */
bool lowers_cover(const struct lowers *lowers, const char *path);
/* Where the entry that they give at an absolute path lies; NULL if they give none there. */
char *lowers_locate(const struct session *session, const char *path, struct entry *entry);
/* Adds the names that the pin and the checkout have. */
void lowers_list(const struct lowers *lowers, struct strings *names);
void lowers_cleanup(struct lowers *lowers);

/*
 * Opens the counterpart of the directory at an absolute path in LAYER_PIN or LAYER_MASK, and makes
 * what is missing of it. Gives -1 and sets errno.
 */
MUST_CHECK int lowers_make_dirs(const struct session *session, const char *part, const char *path);
/* Removes that directory and those above it, as far as they are empty. */
void lowers_remove_empty(const struct session *session, const char *part, const char *path);
/*
 * The upper directory's entry at an absolute path, which may be a whiteout or none. Gives the
 * descriptor that own borrows.
 */
MUST_CHECK int lowers_find_written(const struct session *session, const char *path,
				   struct version *own);
/* Whether the session has an entry at an absolute path, or one above it that hides the host's. */
bool lowers_are_written_over(const struct session *session, const char *path);
