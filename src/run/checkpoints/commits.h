/* What a session's commits have written to the host, as far as their undo records tell. */
#pragma once

#include "changes/between.h"

struct past_commit {
	int64_t time;
	struct strings paths; /* of which it took the session's whole version */
	size_t files;	      /* among those */
	bool took_git_work;
};

struct past_commits {
	struct past_commit *items; /* oldest first; those to a branch are not among them */
	size_t count, capacity;
	struct replaced_files replaced;
};

/* Those that were made after time, and have not been undone. */
MUST_CHECK int past_commits_load(struct past_commits *commits, const struct session *session,
				 int64_t time, struct error *err);
void past_commits_cleanup(struct past_commits *commits);
