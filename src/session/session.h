/* The store of sessions: their records, locks and directories. docs/formats.md has the format. */
#pragma once

#include "base/error.h"
#include "base/fs/fs.h"
#include "base/layout.h"

struct store {
	char *path;
	int fd;	      /* FS_ABSENT if there is no store yet, and none was asked for */
	int sessions; /* likewise */
};

enum session_state {
	SESSION_RUNNING,
	SESSION_KEPT,
	SESSION_COMMITTED,
	SESSION_DISCARDED,
	SESSION_STATE_COUNT
};

/* A repository of the host's, of which the session has a git directory of its own. */
struct repository {
	char *git_dir;
	char *common_dir;
	/* It was pinned only after the run, and the host has changed it too: its start is not
	 * known. */
	bool is_unsure;
	bool is_frozen;
};

/* The project's directory was renamed. Tables that were written before have the old paths. */
struct relocation {
	char *from, *to;
};

struct session {
	const struct store *store;
	char *name;
	char *path;
	int fd;
	int lock; /* -1 unless we hold it */
	int turn; /* likewise: the workspace's lock, which a commit holds too */
	/* Set if this is a moment: a settled copy of that session, under the same name. */
	struct session *running;
	char *checkpoint;   /* "@N", if the moment is of a checkpoint, and not of a run as it is now
			     */
	int users;	    /* of a moment: keeps it from being removed */
	bool reads_through; /* of a moment that copied only git's files: the upper layers are the
			       running ones */
	int tables;	    /* -1 unless we hold the lock of moment_lock_tables */

	char id[17]; /* random; unlike the name, it is never used again */
	enum session_state state;
	bool is_throwaway; /* it lies on top of another session, and means nothing without it */
	struct layout layout;
	struct strings argv, remembered; /* of the first run */
	char *cwd;
	struct {
		struct repository *items;
		size_t count, capacity;
	} repositories;
	/* Of a frozen session: REF as given, its commit, and the name of the cached checkout. */
	char *from, *from_commit, *checkout;
	struct {
		struct relocation *items; /* oldest first */
		size_t count, capacity;
	} relocations;
	int64_t created, changed; /* changed: when it last entered a state or was committed from */

	/* The latest run. */
	struct strings ending; /* the options that say how it ends; see settings_save_ending */
	bool ends_in_discard;  /* and owes no archive first, so a kill discards it too */
	char *limit;	       /* what the limit that ended it was on ("time"); or NULL */
	bool is_unsettled;     /* it has ended, and there was no room to settle it; never stored */
	bool goes_if_empty;    /* settling need store nothing if it finds no work; never stored */
	char *program;
	int64_t started, ended;
	int64_t booted;		 /* clock_boot_time() at the start; 0 if that is not known */
	int exit_status;	 /* -1 while it runs, or if ephemeral was killed */
	bool was_forked_running; /* it has no status, since this is a fork made while it went on */
	char boot_id[37];
	bool unsynced;		/* a power cut or crash caught it before its data was synced */
	struct strings dropped; /* what it left in $HOME outside every rule */
	size_t dropped_count;	/* may be more than are named */

	/* How the run before a visit ended; see session/visit.h. Otherwise program is NULL. */
	struct {
		char *program, *limit;
		int exit_status;
		int64_t duration;
	} before_visit;
};

#define STORE_INIT ((struct store){.fd = FS_ABSENT, .sessions = FS_ABSENT})
#define SESSION_INIT ((struct session){.fd = -1, .lock = -1, .turn = -1, .users = -1, .tables = -1})
#define PENDING_DIR "pending" /* in the store; see commit/transaction.h */

extern const char *const session_state_names[SESSION_STATE_COUNT];

MUST_CHECK int store_open(struct store *store, const char *path, bool create, struct error *err);
/* The names of all sessions, sorted. */
MUST_CHECK int store_list(const struct store *store, struct strings *names, struct error *err);
void store_cleanup(struct store *store);

MUST_CHECK int session_check_name(const char *name, struct error *err);
/* Makes a locked session without a record. With a NULL name it picks one. */
MUST_CHECK int session_create(struct session *session, const struct store *store, const char *name,
			      struct error *err);
/* Opens the directory only, so that a damaged session can still be locked and removed. */
MUST_CHECK int session_open(struct session *session, const struct store *store, const char *name,
			    struct error *err);
/* Reads the record, anew if it was read before. */
MUST_CHECK int session_load(struct session *session, struct error *err);
/* Only the first record of a session may be saved without being durable. */
MUST_CHECK int session_save(struct session *session, bool durable, struct error *err);
MUST_CHECK int session_set_state(struct session *session, enum session_state state,
				 struct error *err);
/* Whether its latest run had this --net. */
bool session_has_network(const struct session *session, const char *mode);
bool session_is_held(const struct session *session);
/* The session itself, or the running one of a moment: where all that is to last is stored. */
const struct session *session_lasting(const struct session *session);
/* Whether ephemeral died before it had written the record. The caller holds the lock. */
bool session_is_unrecorded(const struct session *session);
/* Removes it if it is. Gives whether it was. */
bool session_remove_if_unrecorded(struct session *session);
/* Fills err for a file of the session's that is not what it should be. Gives -1. */
int session_damaged(const struct session *session, const char *file, struct error *err);
/* The same for a session that was removed meanwhile; err->code is ENOENT. */
int session_gone(const struct session *session, struct error *err);
/* Adds a copy. */
void session_add_repository(struct session *session, const struct repository *repository);
void session_forget_repositories(struct session *session);

/* Gives 1 with the lock taken and no sandbox left on the session, 0 if somebody else has it. */
MUST_CHECK int session_try_lock(struct session *session, struct error *err);
/* Waits for the lock of a session that was just made, which a listing may hold for a moment. */
MUST_CHECK int session_lock_new(struct session *session, struct error *err);
/* Waits for other commits into the workspace, and keeps the next one waiting until the unlock. */
MUST_CHECK int session_take_turn(struct session *session, struct error *err);
void session_unlock(struct session *session);
/* For --throwaway: a descriptor that keeps anything from being taken out of the session. */
MUST_CHECK int session_lend(const struct session *session, struct error *err);
/* Fails if a --throwaway runs on it. Else none can start until the caller's lock is released. */
MUST_CHECK int session_check_not_lent(const struct session *session, struct error *err);
/* A descriptor that keeps the next holder of the lock waiting until all its copies are closed. */
MUST_CHECK int session_mark_alive(const struct session *session, struct error *err);

/* See overlay/lowers.h. */
#define LAYER_PIN "pin"
#define LAYER_MASK "mask"
#define CHECKOUTS_DIR "checkouts" /* in the store */
/* See overlay/host_copies.h. */
#define LAYER_SKELETON "skeleton"
#define LAYER_ADOPTED "adopted"

/*
 * While the rename helper copies a directory NAME up, its twin is NAME in a holder beside it: a
 * directory without permissions whose name starts with this. Each entry is in one of the two at
 * every moment, and a directory that is being emptied has no permissions either; its twin has its
 * mode.
 */
#define COPY_UP_HOLDER ".ephemeral-moving-"

/* With a session's id: the directory of a commit's slots, where they lie in a layer's own root. */
#define NEARBY_SLOTS ".ephemeral-"
/*
 * In a session: what an undo took from the host during the run. An overlay that has a directory
 * open can no longer list it once that is removed.
 */
#define UNDONE_DIR "undone"

/* Opens a directory of a layer ("upper", "work", "pin"...), as fs_open_dir does. */
MUST_CHECK int session_open_layer(const struct session *session, size_t layer, const char *part);
char *session_layer_path(const struct session *session, size_t layer, const char *part);
/* Where the user finds the session's own version of path, which lies in that layer. */
char *session_upper_path(const struct session *session, size_t layer, const char *path);
/* The same in a moment's own copy. */
char *session_upper_path_of(const struct session *session, size_t layer, const char *path);
/* The part of a frozen session's checkout that lies beneath a layer; else NULL. */
char *session_checkout_path(const struct session *session, size_t layer);
/*
 * Returns when the data is gone, with the session closed. The caller holds the lock. While a
 * --throwaway runs on it, this fails with the code EBUSY.
 */
MUST_CHECK int session_remove(struct session *session, struct error *err);
/* Finishes removals that were interrupted. */
MUST_CHECK int store_empty_trash(const struct store *store, struct error *err);
void session_cleanup(struct session *session);
