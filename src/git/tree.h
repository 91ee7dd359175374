/*
 * Makes a tree of the session's files. Git reads them in a sandbox, with the user's filters and
 * with an index of its own. Paths are relative to the work tree, and a NULL commit is the empty
 * tree.
 */
#pragma once

#include "git/repository.h"

/* Each list is sorted. */
struct tree_survey {
	struct strings tracked;	  /* what the commit has */
	struct strings differing; /* of those and what is staged, what the session has otherwise */
	struct strings marked;	  /* as skip-worktree or assume-unchanged, so they may differ too */
	struct strings untracked; /* without what git ignores */
};

MUST_CHECK int tree_survey(struct tree_survey *survey, const struct session *session,
			   const struct repository *repository, const char *commit,
			   struct error *err);
void tree_survey_cleanup(struct tree_survey *survey);

/* How a tree is to differ from a commit's. Each is a list of records that end with NUL. */
struct tree_edits {
	struct bytes removed; /* paths */
	struct bytes entries; /* "MODE ID\tPATH" */
	struct bytes added;   /* paths of the session's files */
};

/* Writes the objects to the session's store, and gives the tree's id or NULL. */
char *tree_write(const struct session *session, const struct repository *repository,
		 const char *commit, const struct tree_edits *edits, struct error *err);
void tree_edits_cleanup(struct tree_edits *edits);

/* Adds "ID PATH" for each of the paths whose file in dir is not what the commit has. */
MUST_CHECK int tree_compare(const struct session *session, const struct repository *repository,
			    const char *commit, const char *dir, const struct bytes *paths,
			    struct strings *versions, struct error *err);
