/*
 * The session's own git directory. An overlay is no snapshot, and a repository seen half before
 * and half after a commit on the host makes no sense. So before the command starts, each name of
 * git/names.h gets an entry in a lower layer, the pin: a copy of the host's, or a whiteout. No
 * lock, rebase or ref of the host's then shows through, and the object store starts empty (see
 * git/alternate.h). What git gives no meaning, such as the store of LFS, is overlaid as any file
 * is.
 *
 * The pin is also the start against which the session's work is read.
 */
#pragma once

#include "git/repository.h"

/* In the session's directory: an entry that is about to be put into the pin. */
#define PIN_STAGED "next-pinned"

/* Adds what the pin lacks, and brings its settings up to date. */
MUST_CHECK int pin_complete(const struct session *session, const struct repository *repository,
			    struct error *err);
/* Only the refs, HEAD, the index and the objects: for a run that has seen the host's other files.
 */
MUST_CHECK int pin_take_late(const struct session *session, const struct repository *repository,
			     struct error *err);
/* Removes it, and what the session wrote over it. Its siblings' shared part goes too. */
MUST_CHECK int pin_remove(const struct session *session, const struct repository *repository,
			  struct error *err);
/* Only removes the session's refs, HEAD and index from the upper directory. */
MUST_CHECK int pin_drop_written(const struct session *session, const struct repository *repository,
				struct error *err);

/* The start of the run for which it was taken; 0 if there is no pin. A fault is noted. */
int64_t pin_time(const struct session *session, const struct repository *repository);
/* Whether the host's git may have moved HEAD or its branch since then. It runs no git. */
bool pin_may_be_behind(const struct session *session, const struct repository *repository);

/* The path of the index that the session started with. Only the host's git has written it. */
char *pin_index_path(const struct session *session, const struct repository *repository);
/* Puts a file of the session's directory in the place of an entry of the pin. */
MUST_CHECK int pin_replace(const struct session *session, const struct repository *repository,
			   const char *path, const char *file, struct error *err);
