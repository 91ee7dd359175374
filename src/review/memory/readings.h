/*
 * Which changes the user has read, and in which version. A change is still read only if both its
 * sides have the bytes that were shown. Those are compared only where an entry is no longer the
 * same.
 */
#pragma once

#include "review/diff/comparison.h"
#include "review/memory/ledger.h"

struct reading {
	bool is_read;
	/* The rest is as it was at the opening, and stays so when the file is read again. */
	bool has_changed;   /* since an earlier reading */
	bool was_committed; /* the version that was read is the host's now */
	char *earlier;	    /* the sum of that version, if only the session's side has changed */
};

struct readings {
	struct ledger ledger;
	struct reading *items; /* for each change */
};

/* With nothing read, and only for looking up. */
void readings_begin(struct readings *readings, const struct changes *changes);
/* If it fails, nothing counts as read. */
MUST_CHECK int readings_open(struct readings *readings, const struct deltas *deltas,
			     struct error *err);
const struct reading *readings_of(const struct readings *readings, const struct delta *delta);
/* shown is the comparison that the user saw. */
MUST_CHECK int readings_add(struct readings *readings, const struct delta *delta,
			    const struct comparison *shown, struct error *err);
void readings_remove(struct readings *readings, const struct delta *delta);
/* After some hunks of a change were committed, giving written: the rest of it stays read. */
void readings_follow_commit(struct readings *readings, size_t change, const struct bytes *written);
/* Adds the sums of the texts that the stored readings need. */
MUST_CHECK int readings_list_texts(const struct readings *readings, struct strings *sums,
				   struct error *err);
void readings_cleanup(struct readings *readings);
