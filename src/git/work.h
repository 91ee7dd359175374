/* What a session did to one repository: read once, when a run ends, and stored in the session. */
#pragma once

#include "git/state.h"

struct git_work {
	char *damage; /* why git could not read the session's repository; then nothing else is set
		       */
	struct checkout before, after;
	bool clean; /* nothing is staged afterwards */
	struct git_moves moves;
	struct strings staged_ids, staged_paths; /* of the index entries that are new */
	struct strings uncommitted;		 /* those that HEAD lacks too, as "ID PATH" */
	struct strings replaced; /* if the user had something staged: the entries that are gone,
				    likewise; sorted */
	struct strings marked;	 /* the paths that git is newly told not to look at */
	/*
	 * After "commit --branch", both checkouts are that branch. These moves then wait for the
	 * next run, to put the session's own git directory there too.
	 */
	struct git_moves owed;
};

/* Reads and stores the work on the session's repositories from the index first on, and their
 * siblings. */
MUST_CHECK int git_work_settle_from(const struct session *session, size_t first, struct error *err);
/* Files alone can become a branch too, so the commit that they were made on must last. */
MUST_CHECK int git_work_keep_start(const struct session *session, struct error *err);
/* Gives 1, or 0 if the session did not touch that repository. */
MUST_CHECK int git_work_load(struct git_work *work, const struct session *session,
			     size_t repository, struct error *err);
/* The same from a file that git_work_save wrote. */
MUST_CHECK int git_work_load_from(struct git_work *work, const struct session *session,
				  const char *file, struct error *err);
/* The table that git_work_save writes. */
void git_work_put(struct bytes *out, const struct git_work *work);
/* file is relative to the session's directory. */
MUST_CHECK int git_work_save(const struct git_work *work, const struct session *session,
			     const char *file, struct error *err);
/* The file that holds it. */
char *git_work_file(size_t repository);

/* Whether it has moves or staged changes, or cannot be read. */
bool git_work_is_pending(const struct git_work *work);
/* Whether the session wrote to the state of any repository. It runs no git. */
bool git_work_any_is_touched(const struct session *session);
/* git_work_is_pending for any repository: 1 or 0. */
MUST_CHECK int git_work_any_is_pending(const struct session *session, struct error *err);
/* Takes a repository's work out of the session. */
MUST_CHECK int git_work_discard(const struct session *session, size_t repository,
				struct error *err);
void git_work_cleanup(struct git_work *work);
