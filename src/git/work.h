/* What a session did to one repository: read once, when a run ends, and stored in the session. */
#pragma once

#include "git/state.h"
#include "session/table.h"

/* A value is an object id, "ref: TARGET", or NULL for none. */
struct git_move {
	char *name; /* STASH_REF stands once for each entry that was added or dropped */
	char *old, *new;
	char *message; /* of a stash entry */
};

struct git_moves {
	struct git_move *items;
	size_t count, capacity;
};

struct git_work {
	char *damage; /* why git could not read the session's repository; then nothing else is set
		       */
	struct checkout before, after;
	bool clean; /* nothing is staged afterwards */
	struct git_moves moves;
	struct strings staged_ids, staged_paths; /* of the index entries that are new */
};

/* Reads and stores the work on each of the session's repositories. */
MUST_CHECK int git_work_settle(const struct session *session, struct error *err);
/* Gives 1, or 0 if the session did not touch that repository. */
MUST_CHECK int git_work_load(struct git_work *work, const struct session *session,
			     size_t repository, struct error *err);
/* The file that holds it, relative to the session's directory. */
char *git_work_file(size_t repository);
/* Whether any repository has moves or staged changes: 1 or 0. */
MUST_CHECK int git_work_is_pending(const struct session *session, struct error *err);
/* Takes a repository's work out of the session. */
MUST_CHECK int git_work_discard(const struct session *session, size_t repository,
				struct error *err);
void git_work_cleanup(struct git_work *work);

void git_moves_add(struct git_moves *moves, const char *name, const char *old, const char *new,
		   const char *message);
void git_moves_put(struct bytes *out, const struct git_moves *moves);
void git_moves_get(struct table *table, struct git_moves *moves);
void git_moves_cleanup(struct git_moves *moves);
