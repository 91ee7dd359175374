/*
 * What was seen of the host during a run, and what follows from it about the baseline. The log is
 * only appended to, and is removed once the run is settled. To lose any of it is safe: more then
 * counts as a conflict.
 */
#pragma once

#include "baseline/baseline.h"

enum record_kind {
	SEEN_COPIED = 1, /* a base, exact: this is what the session was given */
	SEEN_FILE,	 /* a base, hashed just after the session wrote to the path */
	SEEN_LISTING,	 /* a directory's base, then a blob: inode, type and name of each entry */
	SEEN_SHOWN, /* a base: what the host saved, while the session had not touched the path */
	SEEN_END
};

#define DIRTY_FILE "dirty" /* see baseline/git_base.h */

struct run_log {
	const struct session *session;
	bool loaded[SEEN_END]; /* by log: listings can be large, and are only read if the host
				  changed something */
	struct baseline bases[SEEN_END]; /* by enum record_kind */
};

/* How sure it is that a directory on the host is the one that the run started with. */
enum trust {
	TRUST_SAME,
	TRUST_NEW, /* there was none */
	TRUST_UNSURE,
	TRUST_REMADE, /* the run started with a known one, and another has taken its place */
};

/* One path for which there is no base yet. */
struct query {
	const char *path;
	enum trust trust; /* in its parent */
	bool may_be_shown;
	uint64_t parent_inode; /* of the directory that the run started with */
	const struct entry *parent, *host, *upper;
	uint32_t copied_type; /* the type of the session's entry, if that began as a copy-up */
};

/* Opens the log for that kind of record, for appending. */
int run_log_open(const struct session *session, enum record_kind record_kind);
void run_log_put(struct bytes *out, enum record_kind record_kind, const struct base *base);
void run_log_put_name(struct bytes *listing, const char *name, uint64_t inode, int type);
MUST_CHECK int run_log_remove(const struct session *session, struct error *err);

const struct base *run_log_find(struct run_log *run_log, enum record_kind record_kind,
				const char *path);
/* The best that is known of what the host had there when the run started. */
struct base run_log_derive(struct run_log *run_log, const struct query *query);
/*
 * base is a version that the session once saw. If the host had saved another before the session
 * wrote, the copy may stem from either. A merge is then right only while the host has that other
 * one, so it becomes the entry of an unsure base; where even that is not known, the hash goes too.
 */
void run_log_weigh(struct run_log *run_log, const struct query *query, struct base *base);
void run_log_cleanup(struct run_log *run_log);
