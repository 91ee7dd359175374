/* The repositories of a change set. */
#pragma once

#include "changes/changes.h"
#include "git/work.h"

/* Gives the one that is there, if any. Pointers to the others are then void. */
struct repository_change *changes_add_repository(struct changes *changes, size_t index);
struct ref_change *changes_add_ref(const struct changes *changes, struct repository_change *change,
				   const struct git_move *move);
enum change_kind ref_change_kind(const struct ref_change *ref);

/* Whether it is a ref, HEAD or the index of a repository or worktree that the session made. */
bool changes_is_git_state(const struct change *change);
/* Whether it names the repository, or is another file there that can name the session's objects. */
bool changes_go_with_refs(const struct changes *changes, const struct change *change,
			  size_t repository);
/* What the session did there. It is empty if it did nothing. */
const struct git_work *changes_git_work(const struct changes *changes, size_t repository);
