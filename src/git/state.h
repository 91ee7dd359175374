/* What real git says of a repository's refs, stash and index. */
#pragma once

#include "base/hash.h"
#include "git/refs/moves.h"
#include "git/view.h"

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
		busy;	  /* the branches that worktrees are on or rebase, this one's among them */
	bool clean;	  /* nothing is staged */
	bool is_borrowed; /* the worktree is gone, so HEAD and the index are those of another */
	struct git_moves applied; /* see git_state_apply */
	struct bytes text;	  /* all of the above points into it, or into applied */
	size_t entries_start; /* of the index entries in text: "TAG MODE ID STAGE\tPATH\0" each */
};

MUST_CHECK int git_state_of_host(struct git_state *state, const struct repository *repository,
				 struct error *err);
MUST_CHECK int git_state_of_view(struct git_state *state, const struct session *session,
				 const struct repository *repository, enum git_view view,
				 struct error *err);
/* Gives each of those refs its new value, and takes over moves. It can be done once. */
void git_state_apply(struct git_state *state, struct git_moves *moves);
/* HEAD's value from its file in a git directory; NULL under reftable. A fault is noted. */
char *git_read_head_file(const char *git_dir);
/* The host's HEAD and its commit alone, which is quicker. The index's hash stays empty. */
MUST_CHECK int checkout_of_host(struct checkout *checkout, const struct repository *repository,
				struct error *err);

/* How many refs have a name that sorts before this one. */
size_t git_state_rank(const struct git_state *state, const char *name);
/* Adds the entries of the index as "MODE ID STAGE\tPATH", sorted. */
void git_state_list_entries(const struct git_state *state, struct strings *entries);
/* Adds the paths that are assume-unchanged or skip-worktree, sorted. */
void git_state_list_marked(const struct git_state *state, struct strings *paths);
/* The hash that the index would have without its marks, such as skip-worktree. */
void git_state_hash_unmarked(const struct git_state *state, char text[HASH_TEXT_SIZE]);
/* A ref's value, or NULL. */
const char *git_state_ref(const struct git_state *state, const char *name);
/* The branch that this worktree is on, or is rebasing; or NULL. */
const char *git_state_branch(const struct git_state *state);
/* Whether another worktree is on that branch, so that its index would not fit if it moved. */
bool git_state_is_busy_elsewhere(const struct git_state *state, const char *branch);
/* The position of a stash entry, or -1. */
long git_state_find_stash(const struct git_state *state, const char *id);
void git_state_cleanup(struct git_state *state);

void checkout_copy(struct checkout *copy, const struct checkout *checkout);
bool checkout_equal(const struct checkout *a, const struct checkout *b);
void checkout_cleanup(struct checkout *checkout);
