/* What the verbs share. A verb gives its exit status, or -1 with an error for main to print. */
#pragma once

#include "changes/changes.h"
#include "cli/ui/say.h"
#include "commit/commit.h"
#include "config/settings.h"
#include "run/dispatch.h"
#include "run/hooks.h"
#include "run/lifecycle.h"

struct invocation {
	struct settings settings;
	struct store store;
	struct session session;
	struct changes changes;
	const char *verb;
	bool is_unrecovered; /* a fault kept an interrupted commit from being recovered */
};

/* pick_session.c */
enum purpose {
	FOR_READING, /* takes no lock, so a hook can look at a session that is being committed */
	FOR_WRITING, /* locks a kept session */
	FOR_PRUNING, /* as FOR_WRITING, but it need not have been settled */
	FOR_JOINING, /* only for pick_directory: a running session */
	FOR_UNDO,    /* locks the latest session that has something to take back */
};

/*
 * Opens call->session: the one that the operand names, or the workspace's one pending session.
 * A killed run is settled first.
 */
MUST_CHECK int pick_session(struct invocation *call, enum purpose purpose, struct error *err);
/* Takes the lock of the open session, which must be kept, and reads its record again. */
MUST_CHECK int pick_lock(struct invocation *call, struct error *err);

/* Opens the store, and takes the owner's rights. */
MUST_CHECK int pick_open_store(struct invocation *call, struct error *err);
/* The real path that --workspace names, even if that is gone; NULL without the option. */
MUST_CHECK int pick_named_workspace(const struct settings *settings, char **workspace,
				    struct error *err);
/* Gives the name of the session that word stands for; with a NULL word, the workspace's one. */
MUST_CHECK int pick_name(struct invocation *call, const char *word, enum purpose purpose,
			 char **name, struct error *err);
/* Only finds the session and opens its directory; its record may be damaged. */
MUST_CHECK int pick_directory(struct invocation *call, enum purpose purpose, struct error *err);
MUST_CHECK int pick_check_pending(const struct session *session, struct error *err);
/* Takes the lock of the open session alone, whatever its state. */
MUST_CHECK int pick_take_lock(struct session *session, struct error *err);
/* Adds the PATH arguments as absolute paths, of which only the last component may be a link. */
void pick_paths(const struct invocation *call, struct strings *paths);

/*
 * verbs/discard.c: removes the open, locked session, with its hooks; or holds it, for an undo. The
 * undo records of its commits stay, unless --forget was given.
 */
MUST_CHECK int cli_discard(struct invocation *call, bool hold, struct error *err);
/* verbs/gc.c: now and then, removes what has expired, but never the open session. */
void cli_expire(const struct invocation *call);
/* ui/prompt.c: asks what to do with the open, unlocked session until that is settled. */
MUST_CHECK int cli_prompt(struct invocation *call, struct error *err);

/* verbs/commit.c */
/*
 * Commits what is selected in call->changes, with the hooks, and says what it did. The caller
 * holds the lock, and has read the changes since taking it.
 */
MUST_CHECK int cli_commit(struct invocation *call, const struct commit_request *request,
			  struct error *err);

/* Adds "--" and the PATH arguments, quoted for a line of advice; nothing if there are none. */
void cli_quote_paths(const struct settings *settings, struct bytes *quoted);
/* The request that the options make. */
struct commit_request cli_commit_request(const struct settings *settings);

/* ui/ask.c */
/* Waits for one of keys, ignoring all that was typed before. Gives 0 for Ctrl-C or a hang-up. */
int ask_key(const char *question, const char *keys);
/*
 * Puts the questions that a commit of the selection needs (sensitive changes, conflicts), and
 * fills request with the answers. Gives false if the user backs out.
 */
bool ask_before_commit(const struct invocation *call, struct commit_request *request);

/* verbs/status.c: the summary of call->changes, fitted to the terminal behind out if there is one.
 */
MUST_CHECK int cli_summary(struct invocation *call, FILE *out, struct error *err);
/* verbs/diff.c: the patch of call->changes on standard output, paged on a terminal. */
MUST_CHECK int cli_diff(struct invocation *call, struct error *err);
/* verbs/review.c: the interactive review of the open, unlocked session. It may commit. */
MUST_CHECK int cli_review(struct invocation *call, struct error *err);

/* verbs/finish.c: says that the open session is kept, and what to do with it. */
void finish_say_kept(const struct invocation *call);

MUST_CHECK int verb_run(struct invocation *call, struct error *err);
MUST_CHECK int verb_resume(struct invocation *call, struct error *err);
/* The end of a run that left something to review. The launcher hands over to it. */
MUST_CHECK int verb_finish(struct invocation *call, const char *session, struct error *err);
MUST_CHECK int verb_list(struct invocation *call, struct error *err);
MUST_CHECK int verb_status(struct invocation *call, struct error *err);
MUST_CHECK int verb_diff(struct invocation *call, struct error *err);
MUST_CHECK int verb_review(struct invocation *call, struct error *err);
MUST_CHECK int verb_commit(struct invocation *call, struct error *err);
MUST_CHECK int verb_discard(struct invocation *call, struct error *err);
MUST_CHECK int verb_undo(struct invocation *call, struct error *err);
MUST_CHECK int verb_gc(struct invocation *call, struct error *err);
MUST_CHECK int verb_doctor(struct invocation *call, struct error *err);
MUST_CHECK int verb_exec(struct invocation *call, struct error *err);
MUST_CHECK int verb_export(struct invocation *call, struct error *err);
MUST_CHECK int verb_import(struct invocation *call, struct error *err);
MUST_CHECK int verb_policy(struct invocation *call, struct error *err);
MUST_CHECK int verb_trust(struct invocation *call, struct error *err);
