/* The names that git itself gives a meaning in a git directory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum git_name_kind {
	NAME_OTHER, /* hooks, the store of LFS...: ordinary files */
	NAME_STATE, /* refs, reflogs, HEAD and the index, which only git reads */
	NAME_OBJECTS,
	NAME_OPERATION, /* of a merge, a rebase or a bisection that is under way */
	NAME_NOTE,	/* bookkeeping, of which the host's version is as good */
	NAME_SETTING,	/* the host's present one is shown at each start */
	NAME_BOUNDARY,	/* where a shallow history ends */
	NAME_LOCK,	/* belongs to one process of git's */
};

/* Which of a linked worktree's two git directories has it. */
enum git_name_place {
	IN_NO_PIN = 0,
	IN_COMMON_DIR = 1 << 0,
	IN_OWN_DIR = 1 << 1,
};

struct git_name {
	const char *path; /* covers what lies below it */
	enum git_name_kind kind;
	unsigned places;
};

/* NULL past the last. */
const struct git_name *git_name_at(size_t index);
/* path is relative to a git directory. Under reftable it may be a ref, such as ORIG_HEAD. */
enum git_name_kind git_name_kind_of(const char *path);
/* Whether each worktree has a ref of this name for itself. */
bool git_ref_is_per_worktree(const char *name);
