/* Which deltas "ephemeral diff" shows, in which order, and the account of what it leaves out. */
#pragma once

#include "changes/renames/deltas.h"

enum diff_omission {
	OMIT_IGNORED,
	OMIT_GIT,
	OMIT_STORE,
	OMIT_COMMENTED,
	OMIT_HUGE,
	OMIT_SPECIAL,
	OMIT_EMPTY_DIR,
	OMIT_MODE,
	OMIT_ATTRS,
	OMIT_HARD_LINK,
	OMIT_DEEP,
	OMIT_NAME,
	OMIT_SPACE,
	OMIT_CONFLICT, /* shown, but without a word of that in a patch */
	OMIT_COUNT
};

struct scope {
	bool changes_history; /* a ref, what is staged, or another system's store */
	bool omits_history;
	size_t only_in_git; /* paths whose content there differs from what is shown */
	size_t only_space;  /* those of shown that had nothing to show, with white space ignored */
	struct deltas all;
	struct deltas shown; /* sensitive ones first, then the workspace, then what is outside it */
	struct {
		size_t count;
		struct bytes names; /* of the first few; escaped */
	} omitted[OMIT_COUNT];
};

/*
 * Ignored files are in if with_ignored is set, and git's own files never; but either is in where
 * it is sensitive, or one of the absolute paths in named points right at it.
 */
void scope_build(struct scope *scope, const struct selection *selection, bool with_ignored,
		 const struct strings *named);
void scope_omit(struct scope *scope, enum diff_omission omission, const struct delta *delta);
/* Adds a sentence for each kind of omission. */
void scope_explain(const struct scope *scope, struct strings *sentences);
void scope_cleanup(struct scope *scope);
