/*
 * An overlay is no snapshot, and a repository seen half before and half after a commit on the host
 * makes no sense. So refs, HEAD and the index are copied into a layer of their own, the pin, before
 * the command starts. The pin is also the baseline against which the session's moves are read.
 */
#pragma once

#include "session/session.h"

/* What an entry of a git directory is to the unit. */
enum pin_part {
	PIN_OTHER,
	PIN_STATE, /* refs, reflogs, HEAD or the index */
	PIN_OBJECTS,
};

/*
 * Fills session->repositories with the workspace's own, those near its top, and their submodules.
 */
void pin_find_repositories(struct session *session);
/* Pins them as they are now, and drops what the session wrote over an earlier pin. */
MUST_CHECK int pin_take(const struct session *session, struct error *err);
/* Removes a repository's PIN_STATE entries from the upper directory. */
MUST_CHECK int pin_drop_written(const struct session *session, const struct repository *repository,
				struct error *err);
/* Whether the session wrote to any entry of that part. */
bool pin_is_written(const struct session *session, const struct repository *repository,
		    enum pin_part part);
/* name is an entry of dir, which is the repository's git directory or its common directory. */
enum pin_part pin_part_of(const struct repository *repository, const char *dir, const char *name);

/* Whether the rules let a run write to it, and have that reviewed. */
bool repository_is_reviewed(const struct layout *layout, const struct repository *repository);
/* The layer that holds it, or -1. A loaded session has one for each of its repositories. */
int repository_layer(const struct session *session, const struct repository *repository);
/* Opens the upper directory's counterpart of one of its directories, as fs_open_dir does. */
MUST_CHECK int repository_open_upper(const struct session *session,
				     const struct repository *repository, const char *dir);
