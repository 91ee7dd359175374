/*
 * Where the parts of one of a session's repositories lie. Each worktree counts as a repository.
 * Those that share a common directory are siblings, and the first of them holds the objects.
 */
#pragma once

#include "base/fs/fs.h"
#include "git/names.h"
#include "session/session.h"

/* Whether the rules let a run write to it, and have that reviewed. */
bool repository_is_reviewed(const struct layout *layout, const struct repository *repository);
/* The layer that holds it. A loaded session has one for each of its repositories. */
int repository_layer(const struct session *session, const struct repository *repository);

size_t repository_index(const struct session *session, const struct repository *repository);
/* The index of the first of its siblings, which may be its own. */
size_t repository_first(const struct session *session, size_t index);
/* The repository with that git directory, or NULL. */
struct repository *repository_find(const struct session *session, const char *git_dir);
struct repository *repository_of_workspace(const struct session *session);

/* The counterpart of a path of the repository's in one directory of its layer, such as "pin". */
char *repository_path_in(const struct session *session, const struct repository *repository,
			 const char *part, const char *path);
/* Opens the upper directory's counterpart of one of its directories, as fs_open_dir does. */
MUST_CHECK int repository_open_upper(const struct session *session,
				     const struct repository *repository, const char *dir);
/* Whether the session wrote to an entry of that kind in dir. A fault is noted. */
bool repository_is_written_in(const struct session *session, const struct repository *repository,
			      const char *dir, enum git_name_kind kind);
/* The same for both of its directories. */
bool repository_is_written(const struct session *session, const struct repository *repository,
			   enum git_name_kind kind);

/* Whether it is a linked worktree that the host has removed. A fault is noted. */
bool repository_lost_worktree(const struct repository *repository);
/* The directory by which the host's git reaches it: the common one, if the worktree is gone. */
const char *repository_host_dir(const struct repository *repository);
/* The top of the files that go with a git directory of the host's; NULL for a bare one. */
char *repository_work_tree(const struct session *session, const char *git_dir);
/* The git directory that holds the objects and the shared refs of git_dir, by its place alone. */
char *repository_common_dir_of(const char *git_dir);

/* Whether dir has that entry. A fault is noted. */
bool git_dir_has(int dir, const char *path);

/* Whether the session has written refs, an index or objects to any. A fault is noted. */
bool repository_any_is_written(const struct session *session);
