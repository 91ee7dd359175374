/* What real git says of a repository's refs, stash and index. */
#pragma once

#include "git/view.h"

#define STASH_REF "refs/stash"

/* A value is an object id or "ref: TARGET". */
struct git_ref {
	const char *name, *value;
};

/* What HEAD, the current branch and the index amount to. They only make sense together. */
struct checkout {
	char *head;	/* its value */
	char *tip;	/* the commit that it resolves to; NULL on a branch without one */
	char index[65]; /* a hash of the entries, which a mere refresh does not change */
};

struct git_state {
	struct {
		struct git_ref *items; /* sorted; with HEAD, without the stash */
		size_t count, capacity;
	} refs;
	struct {
		struct git_ref *items; /* newest first; name is the entry's message */
		size_t count, capacity;
	} stash;
	struct checkout checkout;
	const char *rebased; /* the branch that a stopped rebase will move, or NULL */
	struct strings
		busy;	   /* the branches that worktrees are on or rebase, this one's among them */
	bool clean;	   /* nothing is staged */
	struct bytes text; /* all of the above points into it */
	size_t entries_start; /* of the index entries in text: "TAG MODE ID STAGE\tPATH\0" each */
};

MUST_CHECK int git_state_of_host(struct git_state *state, const struct repository *repository,
				 struct error *err);
MUST_CHECK int git_state_of_view(struct git_state *state, const struct session *session,
				 const struct repository *repository, enum git_view view,
				 struct error *err);
/* A ref's value, or NULL. */
const char *git_state_ref(const struct git_state *state, const char *name);
/* The branch that this worktree is on, or is rebasing; or NULL. */
const char *git_state_branch(const struct git_state *state);
/* Whether another worktree is on that branch, so that its index would not fit if it moved. */
bool git_state_is_busy_elsewhere(const struct git_state *state, const char *branch);
/* The position of a stash entry, or -1. */
long git_state_find_stash(const struct git_state *state, const char *id);
void git_state_cleanup(struct git_state *state);

/* The ref that a value points to, or NULL if it is an object id. */
const char *git_symbolic_target(const char *value);
bool git_is_object_id(const char *text);
/* Enough to make a name safe as a word and as a path; git checks the rest. */
bool git_is_ref_name(const char *name);
bool checkout_equal(const struct checkout *a, const struct checkout *b);
void checkout_cleanup(struct checkout *checkout);
