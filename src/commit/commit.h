/* Writes a change set to the host, whole or not at all, and takes that back. */
#pragma once

#include "changes/concerns.h"
#include "changes/selection.h"

enum resolution {
	RESOLVE_REFUSE,
	RESOLVE_HOST,
	RESOLVE_SESSION,
	RESOLVE_MARKERS /* where lines overlap; any other conflict is refused */
};

/* Where git's commits hold what the user rejected; see changes/git/rejections.h. */
enum rejected_choice {
	REJECTED_REFUSE,
	REJECTED_FILES, /* the commits stay in the session */
	REJECTED_BOTH
};

struct commit_request {
	bool is_undo;		      /* the changes take a commit back */
	const char *branch, *message; /* for --branch and -m; else NULL */
	bool is_by_path;	      /* the selection was made by paths on the command line */
	enum resolution on_conflict;
	enum rejected_choice on_rejected;
	bool allow_sensitive, skip_sensitive;
	/*
	 * For advice: the options that a second attempt must repeat, and the paths, with their
	 * "--". Both are quoted. paths is NULL where no command could make the same choice.
	 */
	const char *options, *paths;
};

/* What a commit does with one change. */
enum fate {
	FATE_LEAVE, /* it stays in the session */
	FATE_WRITE,
	FATE_YIELD, /* a conflict, settled for the host */
};

struct commit_plan {
	const struct selection *selection; /* what was asked for; borrowed */
	uint8_t *fates;			   /* an enum fate for each item; see changes_item_count */
	size_t counts[FATE_YIELD + 1];
	bool is_partial;   /* the session stays kept */
	bool leaves_parts; /* hunks or refs stay that no item's fate tells of */
	bool marks;	   /* the conflicts that are written get markers */
	bool skips_sensitive;
	bool keeps_stashes; /* those that the session dropped, since some of its files stay */
	enum resolution on_conflict;
	const char *skipped_in_git; /* a sensitive path for which commits stay in the session, or
				       NULL */
	bool leaves_git;	    /* files are written, and commits stay in the session */
};

static inline enum fate commit_plan_fate(const struct commit_plan *plan,
					 const struct change *change)
{
	return plan->fates[change - plan->selection->changes->items];
}

/* A repository that is written settles its conflicts ref by ref. */
enum fate commit_plan_ref_fate(const struct commit_plan *plan,
			       const struct repository_change *repository,
			       const struct ref_change *ref);

/* Whether RESOLVE_SESSION writes it despite its conflict. */
bool commit_session_can_win(const struct concern *concern);
/* Whether RESOLVE_MARKERS settles its conflict. */
bool commit_can_mark(const struct selection *selection, const struct concern *concern);
/* Decides each change's fate. It refuses where the request leaves a question open. */
MUST_CHECK int commit_plan(struct commit_plan *plan, const struct selection *selection,
			   const struct commit_request *request, struct error *err);
/* The changes that are written, in the order for that; the list ends with NULL. Free it. */
const struct change **commit_plan_order(const struct commit_plan *plan);
void commit_plan_cleanup(struct commit_plan *plan);

/*
 * The functions below need the owner's rights. All but commit_recover need the session's lock, and
 * the turn. They add to notices whatever the user should know.
 */
MUST_CHECK int commit_apply(struct session *session, const struct commit_plan *plan,
			    struct strings *notices, struct error *err);
struct transaction;
/* Adds the plan's files to a transaction that has its repositories' part, and runs it. */
MUST_CHECK int commit_write(struct transaction *transaction, const struct commit_plan *plan,
			    struct error *err);
/*
 * Takes back the latest commit of the session, which is then kept: all of it, or with paths what
 * lies at or below those. Gives 1 if a part of that commit remains to be undone, else 0.
 */
MUST_CHECK int commit_undo(struct session *session, const struct commit_request *request,
			   const struct strings *paths, struct strings *notices, struct error *err);
/* Gives 1 or 0. */
MUST_CHECK int commit_can_undo(const struct session *session, struct error *err);
bool commit_is_interrupted(const struct session *session);
/* Whether any commit or undo in the store is under way, or was interrupted. */
bool commit_is_pending(const struct store *store);
/*
 * Finishes or rolls back what was interrupted. In workspace (which may be NULL) it waits for what
 * is under way, and only there is a failure more than a notice. Gives 1 if it met a fault
 * elsewhere.
 */
MUST_CHECK int commit_recover(const struct store *store, const char *workspace,
			      struct strings *notices, struct error *err);
