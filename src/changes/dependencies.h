/*
 * Which changes go together: the one rule behind a partial commit, a partial discard, an undo of
 * some paths and the choices of the review. Each dependency says that one change may be taken only
 * if another is. A choice is an array with a flag for each item; see changes_item_count.
 */
#pragma once

#include "changes/changes.h"

enum dependency_kind {
	NEEDS_PARENT = 1 << 0,	 /* an entry needs the new directory that it lies in */
	NEEDS_EMPTIED = 1 << 1,	 /* a directory goes only with all that is in it */
	NEEDS_NEW_NAME = 1 << 2, /* a renamed file's deletion, alone, would lose the file */
	NEEDS_UNIT = 1 << 3,	 /* the files of a database or a store */
	NEEDS_GIT = 1 << 4,	 /* refs, HEAD and index; a new worktree and its entry */
	/*
	 * As NEEDS_NEW_NAME, where the new name replaces a file of the host's. Never taken unasked.
	 */
	NEEDS_OVERWRITE = 1 << 5,
	NEEDS_ALL = NEEDS_PARENT | NEEDS_EMPTIED | NEEDS_NEW_NAME | NEEDS_UNIT | NEEDS_GIT |
		    NEEDS_OVERWRITE,

	/*
	 * Nothing is lost without these. They make a rename that was shown as one be chosen as one.
	 */
	SHOWN_AS_RENAME = 1 << 6,
	SHOWN_AS_RENAMED_DIRECTORY = 1 << 7,
	SHOWN_AS_OVERWRITING_RENAME = 1 << 8, /* followed only to show it */
};

struct dependency {
	size_t dependent, needed; /* items of the change set */
	enum dependency_kind kind;
};

struct dependencies {
	struct dependency *items;
	size_t count, capacity;
	size_t item_count;
};

/* Reads files to find the renames. A fault is noted. */
void dependencies_find(struct dependencies *dependencies, const struct changes *changes);
/* Also takes all that the taken changes need, following only those kinds. */
void dependencies_take_needed(const struct dependencies *dependencies, unsigned kinds, bool *taken);
/* Also leaves all that needs a change that is left. */
void dependencies_leave_dependent(const struct dependencies *dependencies, unsigned kinds,
				  bool *taken);
void dependencies_cleanup(struct dependencies *dependencies);
