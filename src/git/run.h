/* Runs real git on the host, without filters. Only for the host's own repositories. */
#pragma once

#include <sys/types.h>

#include "session/session.h"

struct git_call {
	const char *git_dir;   /* the repository; if NULL, git finds that of work_tree */
	const char *work_tree; /* where git runs. With neither, git runs outside any repository */
	const char *const *config; /* more KEY=VALUE settings of git's, or NULL */
	const char *const *env;	   /* more NAME=VALUE settings, or NULL */
	const struct bytes *input;
	int input_fd; /* used in place of input, if above 0 */
	struct bytes *out;
	int complaint_fd; /* for git_start: its standard error, if above 0 */
	bool may_fetch;	  /* a partial clone's missing blobs, as the user's own checkout would */
	bool answers_at_once; /* to each line of its input */
};

/* Adds the settings under which we run git anywhere: no hooks, no helpers, no optional locks. */
void git_add_environment(struct strings *env, const struct git_call *call);
/*
 * Runs argv, which ends with NULL. Gives its status; unless that is 0, err has git's words. A git
 * that could not be run or met a fault gives -1.
 */
MUST_CHECK int git_try(const struct git_call *call, const char *const *argv, struct error *err);
/* Like git_try, but any status but 0 gives -1. */
MUST_CHECK int git_run(const struct git_call *call, const char *const *argv, struct error *err);
/* git_try for a question that may go unanswered. A fault is noted; see base/failure.h. */
MUST_CHECK int git_ask(const struct git_call *call, const char *const *argv);
/*
 * Whether git failed for trouble in the machine, or was killed. That says nothing of a repository.
 */
bool git_met_fault(const struct error *err);
/* Only starts it, with its standard output on out. */
MUST_CHECK pid_t git_start(const struct git_call *call, const char *const *argv, int out,
			   struct error *err);
/*
 * git_run for a git that may ask the user, as one that signs does. It runs outside ephemeral's user
 * namespace, on the terminal, and takes no input.
 */
MUST_CHECK int git_run_for_user(const struct git_call *call, const char *const *argv,
				struct error *err);
/* The first line that git prints, or NULL if it fails. A fault is noted. */
char *git_ask_line(struct git_call call, const char *const *argv);

/* Fills err from the last line that git printed on standard error. Gives -1. */
int git_failed(const char *what, int status, struct bytes *complaint, struct error *err);

#define GIT(...) ((const char *const[]){"git", __VA_ARGS__, NULL})
