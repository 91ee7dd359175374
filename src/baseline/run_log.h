/*
 * What was seen of the host during a run. The logs are only appended to, and are removed once the
 * run is settled. To lose any of it is safe: more then counts as a conflict. Only baseline/infer.h
 * draws conclusions from it.
 */
#pragma once

#include "baseline/base.h"
#include "session/session.h"
#include "session/table.h"

enum sighting_kind {
	SEEN_COPIED = 1, /* exact: this is what the session was given */
	SEEN_FILE,	 /* the host's file, just after the session first wrote to the path */
	SEEN_LISTING,	 /* a directory, with the inode, type and name of each entry */
	SEEN_SHOWN,	 /* what the host saved, while the session had not touched the path */
	SEEN_END
};

#define DIRTY_FILE "dirty" /* see baseline/git_base.h */

struct sighting {
	struct base base;
	bool came_by_rename; /* whole, that is; for SEEN_FILE, after the session's copy was made */
	struct bytes names;  /* of a listing, as run_log_put_name makes them; borrowed */
	size_t order;	     /* in time */
};

struct sightings {
	struct sighting *items; /* by path, then by order */
	size_t count, capacity;
};

/* Needs only session to be set. Each log is read on first use, since listings can be large. */
struct run_log {
	const struct session *session;
	bool is_loaded[SEEN_END];
	struct table tables[SEEN_END];
	struct sightings sightings[SEEN_END];
};

/* The files in a session that hold all of it; NULL past the last. */
const char *run_log_file_at(size_t index);
/* Opens the log for that kind, for appending. */
int run_log_open(const struct session *session, enum sighting_kind kind);
void run_log_put(struct bytes *out, enum sighting_kind kind, const struct sighting *sighting);
void run_log_put_name(struct bytes *names, const char *name, uint64_t inode, int type);
MUST_CHECK int run_log_remove(const struct session *session, struct error *err);

/* The first sighting of that kind at path, or NULL. */
const struct sighting *run_log_find(struct run_log *run_log, enum sighting_kind kind,
				    const char *path);
/* The next one at the same path, or NULL. */
const struct sighting *run_log_next(const struct run_log *run_log, enum sighting_kind kind,
				    const struct sighting *sighting);
/* The type and inode that a listing has for name. The mode is 0 if it has no such name. */
struct entry run_log_listed(const struct sighting *listing, const char *name);
void run_log_cleanup(struct run_log *run_log);
