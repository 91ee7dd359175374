/* A session's table of the paths that it has touched, each with its base. */
#pragma once

#include "baseline/base.h"
#include "session/session.h"
#include "session/table.h"

enum row_kind {
	ROW_BASE,
	ROW_NAME_ONLY, /* no base: the session only knew of this name in a covered directory */
	ROW_DELETED,   /* among the updates of baseline_save: the path is to have no row */
};

/* How the host came to have the base. */
enum base_origin {
	ORIGIN_START,  /* it was there when the run began */
	ORIGIN_SAVE,   /* the user saved it during the run, and the session was shown it */
	ORIGIN_COMMIT, /* a partial commit wrote it, which an undo may take back */
	ORIGIN_MERGE, /* it is the session's own text, which a partial commit merged into the host's
		       */
	ORIGIN_BRANCH, /* it is the session's own version, which "commit --branch" took */
};

struct baseline_row {
	struct base base;
	enum row_kind kind : 8;
	enum base_origin origin : 8;
	/* The session deleted or replaced this directory, so what the host adds to it conflicts. */
	bool is_covered;
};

struct baseline {
	struct baseline_row *items; /* in tree order */
	size_t count, capacity;
	struct strings paths; /* of the rows that were loaded */
};

#define BASELINE_FILE "baseline"

/* A session that has no such file has an empty baseline. */
MUST_CHECK int baseline_load(struct baseline *baseline, const struct session *session,
			     const char *file, struct error *err);
/* Both give NULL if there is none. */
struct baseline_row *baseline_find_row(const struct baseline *baseline, const char *path);
struct base *baseline_find(const struct baseline *baseline, const char *path);
void baseline_sort(struct baseline *baseline);
void baseline_set_covered(struct baseline *baseline, const struct strings *paths, bool is_covered);
/* Adds a row to a table that was begun as BASELINE_FILE. */
void baseline_put_row(struct bytes *out, const struct baseline_row *row);
/* Saves baseline with the rows of updates, which is sorted, in place of its own. */
MUST_CHECK int baseline_save(const struct baseline *baseline, const struct baseline *updates,
			     const struct session *session, const char *file, struct error *err);
void baseline_cleanup(struct baseline *baseline);
