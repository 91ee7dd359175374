/* Says what a commit did. */
#pragma once

#include "cli/ui/ignored_files.h"
#include "commit/branch/branch.h"

struct outcome_counts {
	size_t written, overruled; /* see changes/count.h */
};

/* Comes before the commit, after which no rename could be found. */
struct outcome_counts outcome_count(const struct commit_plan *plan);
void outcome_say(const struct session *session, const struct commit_plan *plan,
		 struct outcome_counts outcome, const struct ignored_files *ignored);
void outcome_say_branch(const struct session *session, const struct branch_plan *branch);
/* For a plan that leaves everything in the session. */
void outcome_say_nothing(const struct session *session, const struct commit_plan *plan,
			 const struct ignored_files *ignored);
/* Git's commits that stay for holding a sensitive change. */
void outcome_say_skipped_commits(const struct commit_plan *plan);
