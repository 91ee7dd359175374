/*
 * "commit --branch": the session's commits, and one more for what it left uncommitted, become a
 * branch of the workspace's repository. The user's files, index and HEAD stay as they are.
 */
#pragma once

#include "baseline/baseline.h"
#include "commit/commit.h"
#include "git/tree.h"
#include "git/work.h"

struct branch_plan {
	const struct changes *changes;
	const struct repository *repository;
	size_t index; /* of the repository */
	char *ref;    /* refs/heads/NAME */
	struct git_state host;
	struct checkout start, own; /* the session's, before and after its work */
	bool with_history;	    /* the session's commits are taken; else their files alone */
	const char *parent; /* of the new commit: the tip of own, or else of start. May be NULL */
	struct tree_edits edits; /* to the parent's tree */
	struct strings touched;	 /* names of the files that the edits add or remove; sorted */
	struct strings
		committed; /* names that differ from start to parent; see branch_read_commits */
	struct strings sensitive; /* such paths in the session's commits */
	/* The branch's tip, if that was taken from this session while it ran; borrowed. */
	const char *earlier;
	struct git_moves consumed; /* the moves that the branch stands in for */
	bool is_by_path;	   /* the user has named the files */
	/* Sorted paths that earlier commits took, and those of them that the user has reverted. */
	struct strings on_host, taken_back;
	/* Of those, the ones that are no change any more: the branch has them, or it lacks them. */
	struct strings with_earlier, without_earlier;
};

/* Sets the fate of what the branch takes to FATE_WRITE, and of all else to FATE_LEAVE. */
MUST_CHECK int branch_plan(struct branch_plan *branch, struct commit_plan *plan,
			   const struct selection *selection, const struct commit_request *request,
			   struct error *err);
/* As commit_apply. */
MUST_CHECK int branch_apply(struct session *session, const struct branch_plan *branch,
			    const struct commit_plan *plan, const struct commit_request *request,
			    struct strings *notices, struct error *err);
void branch_plan_cleanup(struct branch_plan *branch);

/* earlier.c */

/* Gives each committed path the base that it had before, without the user's edits in it. */
MUST_CHECK int branch_rewind_bases(struct baseline *baseline, const struct session *session,
				   struct error *err);
/* Fills on_host and taken_back. */
MUST_CHECK int branch_read_earlier(struct branch_plan *branch, struct error *err);

/* files.c */

/* Fills committed. Behind each name's NUL stands its entry at the start: "MODE ID". */
MUST_CHECK int branch_read_commits(struct branch_plan *branch, struct error *err);
/* Fills edits and touched, and sets the fates of the files. */
MUST_CHECK int branch_choose_files(struct branch_plan *branch, struct commit_plan *plan,
				   struct error *err);

/* users_edits.c */

/* Whether each of the touched files was made from the version that this commit has: 1 or 0. */
MUST_CHECK int branch_builds_on(const struct branch_plan *branch, const char *commit,
				struct error *err);
/*
 * Refuses if the branch would hold what the user has not committed. Gives 1 if it holds what they
 * have committed since the start, else 0.
 */
MUST_CHECK int branch_check_users_edits(const struct branch_plan *branch,
					const struct commit_request *request, struct error *err);
