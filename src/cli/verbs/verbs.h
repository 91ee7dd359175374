/* The verbs. Each gives its exit status, or -1 with an error for verbs_end to print. */
#pragma once

#include <stdio.h>

#include "changes/selection.h"
#include "cli/pick_session.h"
#include "cli/ui/ignored_files.h"
#include "cli/ui/say.h"
#include "commit/commit.h"
#include "config/settings.h"
#include "review/summary/summary.h"
#include "run/dispatch.h"
#include "run/hooks.h"
#include "run/lifecycle.h"

/* Settings change only in that the state directory is settled; see run/state_dir.h. */
typedef int verb_function(struct settings *settings, struct error *err);

verb_function verb_allow;
verb_function verb_checkpoint;
verb_function verb_commit;
verb_function verb_diff;
verb_function verb_discard;
verb_function verb_doctor;
verb_function verb_exec;
verb_function verb_export;
verb_function verb_fork;
verb_function verb_gc;
verb_function verb_import;
verb_function verb_list;
verb_function verb_log;
verb_function verb_policy;
verb_function verb_resume;
verb_function verb_review;
verb_function verb_rewind;
verb_function verb_run;
verb_function verb_ssh_config;
verb_function verb_status;
verb_function verb_trust;
verb_function verb_undo;

/* The rest are the parts of verbs that other verbs, the prompt and the end of a run use too. */

/* allow.c: admits HOST[:PORT] for a session, or for every run in a workspace, and says so. */
MUST_CHECK int cli_allow(const struct settings *settings, const struct session *session,
			 const char *host, struct error *err);
MUST_CHECK int cli_allow_always(const struct settings *settings, const struct store *store,
				const char *workspace, const char *host, struct error *err);
/*
 * commit.c: commits the selection, with the hooks, and says what it did. The caller holds the lock,
 * and has read the changes since taking it.
 */
MUST_CHECK int cli_commit(const struct settings *settings, struct session *session,
			  const struct selection *selection, const struct commit_request *request,
			  struct error *err);
/* commit.c: the same, where the user has not chosen among the ignored files one by one. */
MUST_CHECK int cli_commit_with(const struct settings *settings, struct session *session,
			       const struct selection *selection,
			       const struct commit_request *request, enum on_ignored on_ignored,
			       struct error *err);
/* commit.c: the request that the options make. */
struct commit_request cli_commit_request(const struct settings *settings);
/* For the key that commits to a branch, which gets the session's name. */
void cli_request_own_branch(struct commit_request *request, const struct session *session);
/* commit.c: adds "--" and the PATH arguments, quoted for a line of advice, if there are any. */
void cli_quote_paths(const struct settings *settings, struct bytes *quoted);
/* diff.c: the patch on standard output, paged on a terminal. */
MUST_CHECK int cli_diff(const struct settings *settings, const struct changes *changes,
			struct error *err);
/*
 * discard.c: removes the locked session, with its hooks; or holds it, for an undo. The undo records
 * of its commits stay, unless --forget was given.
 */
MUST_CHECK int cli_discard(const struct settings *settings, struct session *session, bool hold,
			   struct error *err);
/* export.c: reads the changes and writes them to settings->output, with the session locked. */
MUST_CHECK int export_session(const struct settings *settings, struct session *session,
			      struct changes *changes, struct error *err);
/* gc.c: now and then, removes what has expired, but never this session. */
void cli_expire(const struct settings *settings, const struct session *session);
/* review.c: the interactive review of an unlocked session. It may commit. */
MUST_CHECK int cli_review(const struct settings *settings, struct session *session,
			  struct error *err);
/* status.c: the summary, fitted to the terminal behind out if there is one. */
MUST_CHECK int cli_summary(const struct settings *settings, const struct changes *changes,
			   FILE *out, struct error *err);
/* status.c: says that the session is kept, and what to do with it. */
void cli_say_kept(const struct settings *settings, const struct session *session);
/* status_several.c: status with more than one operand. */
MUST_CHECK int cli_status_of_several(struct settings *settings, const struct summary_style *style,
				     struct error *err);
