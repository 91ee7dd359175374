/* The index files that the host's git has had, or has. */
#pragma once

#include <stdbool.h>

#include "session/session.h"

/* Whether both have the same entries, so that they differ by a refresh at most. */
bool git_index_equal(const char *git_dir, const char *a, const char *b);
/* Whether the repository has every object that it names. */
bool git_index_is_complete(const char *git_dir, const char *index);

/*
 * An index knows its files by their inodes and times, which a commit's copies do not share. This
 * writes a version of git_dir's that knows them, to the path temporary. The filters that git needs
 * for that run in a sandbox. Gives 1, or 0 if there is no such version.
 */
MUST_CHECK int git_index_refresh(const struct session *session, const char *git_dir,
				 const char *temporary, struct error *err);
