/*
 * A transaction: the steps and ref moves of one commit or undo. Each step has a slot, named by its
 * number. The new version waits in the slot, and one swap leaves the old version there.
 */
#pragma once

#include "base/hash.h"
#include "git/work.h"

enum step_flag {
	STEP_IN_PLACE = 1 << 0,	  /* only mode and attributes change; it has no slot */
	STEP_FOREVER = 1 << 1,	  /* a git object, which nothing takes back */
	STEP_LOCK = 1 << 2,	  /* git's index.lock, held while the transaction lasts */
	STEP_CONFLICTED = 1 << 3, /* old is not the baseline */
	STEP_IGNORED = 1 << 4,
	STEP_NOTE = 1 << 5,	/* see GIT_NOTE */
	STEP_INDEX = 1 << 6,	/* see GIT_INDEX */
	STEP_IF_EMPTY = 1 << 7, /* a directory that stays if anything is left in it */
	STEP_MERGED = 1 << 8,	/* old is not the baseline, and new has the changes of both sides */
	STEP_SPLIT = 1 << 9,	/* new has only some of the session's hunks */
	STEP_UNIT = 1 << 10,	/* see changes/units/unit_kinds.h */
	STEP_UNDONE = 1 << 11,	/* an undo of some paths has taken it back */
	STEP_MOVED = 1 << 12,	/* a directory that is renamed whole; see commit/move/move.h */
	STEP_CARRIED = 1 << 13, /* an entry of such a directory */
	STEP_WAS_MOVED = 1 << 14, /* not stored: either of those, once the session has a copy */
	STEP_TRAVELS = STEP_MOVED | STEP_CARRIED,
};

enum {
	STEP_HASHES_SIZE = 2 * HASH_SIZE
};

struct step {
	const char *path;
	int layer;
	uint32_t flags;
	struct entry old;    /* what the host must have */
	struct entry new;    /* what is in the slot, once it is staged */
	struct bytes *attrs; /* for STEP_IN_PLACE: the old ones and the new */
	uint8_t *hash;	     /* for STEP_MERGED: of the new version, then of any next base */
};

/* The part of one repository. */
struct ref_update {
	size_t repository;
	struct git_moves moves;
	char *head, *index; /* the host's afterwards; see struct checkout */
	bool with_head;	    /* the host takes the session's HEAD */

	/* Not stored. What git may prune after the commit; see objects_keep_for_undo. */
	struct strings released;
	bool releases_staged;
};

struct transaction {
	struct session *session;
	char *dir; /* relative to the session's: commits/N, or commits/N/undo */
	bool is_partial;
	int64_t run_started; /* of the session's latest run at that time */
	int64_t began;
	struct {
		struct step *items;
		size_t count, capacity;
	} steps;
	struct {
		struct ref_update *items;
		size_t count, capacity;
	} updates;
	struct strings uncovered; /* covered directories of which the commit leaves nothing */
	bool *nearby; /* for each layer: whether its slots are in the layer's own root */

	/* Not stored. */
	struct bytes branch;  /* if not empty, a table to save as BRANCH_FILE; see
				 commit/branch/record.h */
	struct strings paths; /* those of the steps that nothing else holds */
	int *roots, *slots;   /* for each layer; -1 until they are opened */
	int fd;		      /* of dir */
	struct strings *notices;
};

#define JOURNAL_OPEN "journal"	  /* its name while a crash means a rollback */
#define JOURNAL_APPLIED "applied" /* and from then on */
#define BRANCH_FILE "branch"
#define UNDO_DIR "undo"
#define WRITTEN_FILE "written" /* of a partial commit: a baseline with what each step wrote */

struct transaction transaction_new(struct session *session, const char *dir,
				   struct strings *notices);
bool transaction_is_undo(const struct transaction *transaction);
/* Keeps a copy of path. */
struct step *transaction_add_step(struct transaction *transaction, const char *path, int layer,
				  uint32_t flags);
/* The same for a path that outlives the transaction. */
struct step *transaction_add_step_for(struct transaction *transaction, const char *path, int layer,
				      uint32_t flags);
/* The step's path, relative to the root of its layer. */
const char *step_relative(const struct transaction *transaction, const struct step *step);
/* The directory on the host that holds the step's path, as fs_open_dir gives it. */
int step_open_parent(struct transaction *transaction, const struct step *step,
		     struct cursor *cursor);
/* Its name in that directory: "" for a layer's root. */
const char *step_name(const struct transaction *transaction, const struct step *step);
/* Whether it writes the index of any repository, one that the session made too. */
bool step_is_index(const struct step *step);
/* "ephemeral: commit NAME", for the reflogs. */
char *transaction_reason(const struct transaction *transaction);
const struct repository *update_repository(const struct transaction *transaction,
					   const struct ref_update *update);
void ref_update_cleanup(struct ref_update *update);
void transaction_cleanup(struct transaction *transaction);

MUST_CHECK int journal_save(const struct transaction *transaction, const char *name,
			    struct error *err);
/* Gives 1, or 0 if there is no such file. */
MUST_CHECK int journal_load(struct transaction *transaction, const char *name, struct error *err);
/* The number of the session's latest commit; 0 if there is none. */
MUST_CHECK int journal_latest(const struct session *session, struct error *err);
