/*
 * The change set: the sorted list of the files that a session changed, and the repositories that
 * it worked in. It is the one thing that status, diff and commit read. Each change says what a
 * commit would do to the host as it is now. Names, contents and subjects in it are the agent's, and
 * must be escaped for display.
 */
#pragma once

#include "base/fs/version.h"
#include "git/refs/moves.h"
#include "session/session.h"

enum change_kind {
	CHANGE_ADDED,
	CHANGE_MODIFIED, /* content, link target, attributes or hard links; maybe the mode too */
	CHANGE_DELETED,
	CHANGE_MODE,
	CHANGE_TYPE,
};

enum conflict {
	CONFLICT_NONE,
	CONFLICT_EDITED,
	CONFLICT_CREATED,
	CONFLICT_DELETED,
	CONFLICT_ADDED_INSIDE,
	CONFLICT_DIRECTORY,
	CONFLICT_UNSURE,
	CONFLICT_HIDDEN,
	CONFLICT_WITHHELD,
	CONFLICT_REVERTS,
	CONFLICT_REF_MOVED,
	CONFLICT_CHECKOUT,
	CONFLICT_UNIT,
	/* From here on, only the host's side can be taken. */
	CONFLICT_PROTECTED,
	CONFLICT_OPEN,
	CONFLICT_HOLDS_KEPT,
	CONFLICT_MOUNTED,
	CONFLICT_TOO_DEEP,
	CONFLICT_WORKTREE,
	CONFLICT_INCOMPLETE,
	CONFLICT_REPOSITORY,
	CONFLICT_COUNT
};

/* Why a commit leaves a change in the session. Only one that can_replace_unit may be overruled. */
enum hold {
	HOLD_NONE,
	HOLD_PLACE_TAKEN,  /* work beside the workspace, where the host has something of its own */
	HOLD_BOTH_CHANGED, /* a unit of files that the host changed too; see
			      changes/units/file_units.h */
	HOLD_OPEN,	   /* a unit of files that a program on the host has open */
	HOLD_IGNORED_DIRECTORY, /* a directory that git ignores, with a conflict somewhere in it */
	HOLD_CACHE,		/* the same for a known cache, which is dropped rather than left */
};

/* What a path is to git. All but GIT_NONE are internals, which diff leaves out. */
enum git_role {
	GIT_NONE,
	GIT_FILE,     /* any other entry of a git directory, or that directory itself */
	GIT_NOTE,     /* bookkeeping (COMMIT_EDITMSG, FETCH_HEAD) that yields to the host's */
	GIT_CHECKOUT, /* the state of a merge or rebase, which goes with HEAD and the index */
	GIT_INDEX,    /* something was staged */
};

/* A ref, HEAD or a stash entry that is to move. */
struct ref_change {
	struct git_move move;
	char *path;	       /* by which it is named: where git would keep it as a file */
	const char *sensitive; /* why it needs its own yes, or NULL */
	enum conflict conflict;
	size_t gained, lost;	 /* commits, against old; for a new ref, against all the host's */
	struct strings subjects; /* of the newest few gained commits, oldest first */
	struct strings dropped;	 /* the same for the lost ones */
	size_t tip;	  /* its number among the tips of changes/content/content.h, from 1; or 0 */
	bool saved_aside; /* the host keeps its own; new goes under refs/ephemeral/ */
};

/* A file of a pack of the session's objects. */
struct pack_file {
	char *path; /* on the host */
	struct entry entry;
};

/*
 * What happens to one of the host's repositories through git. It is chosen and written as a whole,
 * together with the changes to files that name it: its index, and the state of a merge or rebase.
 */
struct repository_change {
	size_t index; /* among the session's repositories */
	struct {
		struct ref_change *items; /* in the order of their moves */
		size_t count, capacity;
	} refs;
	struct {
		struct pack_file *items;
		size_t count, capacity;
	} packs;
	struct strings rejected; /* paths of which its commits hold a version of git/rejected.h */
	bool host_only_staged;	 /* since the start, so that the session's HEAD and index may win */
	bool is_blocked;	 /* none of it can be written, whatever its refs say */
};

/* Of a text file that both sides edited. */
struct merge {
	struct bytes text, base;
	uint32_t mode;
	bool has_markers; /* the edits overlap, so it stays a conflict */
	struct entry own; /* the session's file as it is in the layer */
};

struct change {
	char *path;		/* absolute */
	const char *sensitive;	/* why it needs its own yes, or NULL */
	struct merge *merge;	/* or NULL */
	struct bytes *restored; /* if set, the session's side; see changes/withheld_lines.c */
	struct base *base;	/* where both sides edited the file; else NULL */
	char *link_to;	 /* an unchanged host file of which this is a new hard link; or NULL */
	char *stored_as; /* see changes/stored.h; NULL for a change that lies in a layer */
	char *given_at;	 /* if set, the old side lies there and not on the host; see changes/given.h
			  */
	const struct bytes *blobs; /* if set, its two sides; see changes/content/blobs.h */
	struct entry host;	   /* the old side; mode 0 if absent */
	struct entry upper;	   /* the new side; mode 0 if deleted */
	uint32_t
		ignored_from; /* if git ignores it: the length of path's outermost ignored prefix */
	uint32_t git_from;    /* in what git would take for a git directory: where the rest of path
				 starts */
	uint32_t unit_length; /* in a unit of files, or held work: the length of its path, which
				 path starts with */
	int16_t layer;
	int16_t repository; /* an index into the session's, if it goes with that one's refs; else -1
			     */
	uint8_t kind;	    /* enum change_kind */
	uint8_t conflict;   /* enum conflict */
	uint8_t git;	    /* enum git_role */
	uint8_t hold;	    /* enum hold */
	uint8_t unit_kind;  /* see unit_kind_at */
	bool can_replace_unit : 1; /* the changes to its unit are a whole version by themselves */
	bool is_beside : 1;	   /* work outside every rule; see changes/outside.h */
	bool is_given : 1;	   /* the session was shown another version than the host's */
	bool is_on_host : 1;	   /* the host has the result already; see changes/given.h */
	bool is_in_cache : 1;	   /* ignored only by a mark that the session wrote; see caches.c */
	bool is_in_bunch : 1;  /* one of many sensitive files that were added to one directory */
	bool is_in_notice : 1; /* a file of git's whose effect a notice names */
	bool attrs_differ : 1;
	bool same_content : 1;	  /* two regular files whose bytes are equal */
	bool merged : 1;	  /* cleanly: upper and changes_version give the result
				   */
	bool saved_meanwhile : 1; /* the session changed what the host saved during a run */
};

struct changes {
	struct change *items; /* in tree order; a directory that is added or deleted is one too */
	size_t count, capacity;
	struct {
		struct repository_change *items;
		size_t count, capacity;
	} repositories;
	struct {
		struct git_content **items;
		size_t count, capacity;
	} contents;
	const struct session *session;
	char *branch; /* of the workspace's repository, as the session left it; NULL without one */
	char digest[65]; /* of all of them */
	struct strings
		notices; /* whole sentences about what a commit will leave alone; unescaped */
	struct changes_state *state;
};

enum side {
	SIDE_HOST,
	SIDE_SESSION
};

/* The caller has taken the owner's rights (base/userns.h). The session may be running. */
MUST_CHECK int changes_read(struct changes *changes, const struct session *session,
			    struct error *err);
void changes_cleanup(struct changes *changes);

/* Files and repositories are numbered together, the files first, wherever each gets a flag. */
static inline size_t changes_item_count(const struct changes *changes)
{
	return changes->count + changes->repositories.count;
}

static inline size_t changes_item_of(const struct changes *changes,
				     const struct repository_change *repository)
{
	return changes->count + (size_t)(repository - changes->repositories.items);
}

/* For how many changes an item counts in a message. */
size_t changes_item_weight(const struct changes *changes, size_t item);
/* By its index among the session's; or NULL. */
struct repository_change *changes_find_repository(const struct changes *changes, size_t index);

/* The change at an absolute path, or NULL. */
struct change *changes_find(const struct changes *changes, const char *path);
/* The path as users see it: relative to the workspace ("." for itself), absolute outside it. */
const char *changes_name(const struct changes *changes, const struct change *change);
const char *changes_name_of(const struct changes *changes, const char *path);
bool changes_in_workspace(const struct changes *changes, const struct change *change);
/* For a change in the git directory of a new worktree: the one to its .git file. Else NULL. */
const struct change *changes_find_worktree(const struct changes *changes,
					   const struct change *change);
/* Whether it is in the store of a version control system other than git. */
bool change_is_in_store(const struct change *change);
/* Whether it is in a directory that holds only what a tool makes again by itself. */
bool changes_is_in_known_cache(const struct changes *changes, const struct change *change);
/* The working-tree-encoding that the host's attributes give it, or NULL. A fault is noted. */
const char *changes_encoding(const struct changes *changes, const struct change *change);
/* Whether --fail-on-change counts any of them. */
bool changes_are_notable(const struct changes *changes);
/* The root of a layer on one side, borrowed; FS_ABSENT if there is none. */
int changes_root(const struct changes *changes, int layer, enum side side);
/* The path relative to the root of its layer. */
const char *changes_relative(const struct changes *changes, const struct change *change);
/* One side of a change. Of a clean merge, the session's side is the result. */
struct version changes_version(const struct changes *changes, const struct change *change,
			       enum side side);
/* version_read of one side, which in a running session may have just gone or grown. */
MUST_CHECK int changes_read_content(const struct changes *changes, const struct change *change,
				    enum side side, size_t limit, struct bytes *out,
				    struct error *err);

struct baseline;
/* Adds the covered directories in which none of the changes stays. stays has a flag for each. */
void changes_find_spent_covers(const struct baseline *baseline, const struct changes *changes,
			       const bool *stays, struct strings *paths);

/* differences are those of compare_versions. */
enum change_kind change_kind_of(const struct entry *host, const struct entry *upper,
				unsigned differences);
/* Completes "PATH ...": "was changed on the host too". */
const char *conflict_describe(enum conflict conflict);
/* Stable words for JSON: "open", "edited". */
const char *hold_name(enum hold hold);
const char *conflict_name(enum conflict conflict);

/* Keeps the result of a merge, so that an undo can tell it from later edits. */
void merge_keep_result(const struct changes *changes, const struct bytes *text);
/*
 * Where only some hunks of a merged file are committed, giving written: stores the old base with
 * those hunks, which is the next one, and gives its hash. If they do not fit, hash stays as it is.
 */
void merge_keep_split_base(const struct changes *changes, const struct change *change,
			   const struct bytes *written, uint8_t *hash);

/* Whether any change lies at or below an absolute path. */
bool changes_lie_at(const struct changes *changes, const char *path);
