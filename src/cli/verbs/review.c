/*
 * ephemeral review. The session is not locked while the user reads, so it can be resumed or
 * committed from elsewhere; a commit from here then finds another digest, and is refused.
 */
#include <signal.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/userns.h"
#include "cli/ui/ask.h"
#include "cli/ui/questions.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"

enum review_outcome {
	OUTCOME_DONE,
	OUTCOME_BACK
};

static int run_shell(const struct settings *settings, const struct session *session,
		     struct error *err)
{
	AUTO(mem) char *launcher = dispatch_launcher_path();
	AUTO(mem) char *state = text_format("EPHEMERAL_STATE_DIR=%s", settings->state_dir);
	AUTO(mem) char *path = getenv("PATH") ? text_format("PATH=%s", getenv("PATH")) : NULL;
	const char *shell = getenv("SHELL");
	struct process process = PROCESS_INIT;

	process.argv =
		(const char *[]){launcher,	"resume", session->name,
				 "--throwaway", "--",	  shell && *shell ? shell : "/bin/sh",
				 NULL};
	process.env =
		(const char *[]){state, path, NULL}; /* the whole PATH, for the shell inside */
	process.fds[1] = STDERR_FILENO;
	say("a shell on all of the session's files; what it changes is dropped");
	return userns_start_outside(&process, err) < 0 ? -1 : userns_wait_outside();
}

static void visit_shell(const struct settings *settings, const struct session *session)
{
	struct sigaction ignore = {.sa_handler = SIG_IGN}, usual;
	struct error err;

	sigaction(SIGINT, &ignore, &usual);

	int status = run_shell(settings, session, &err);

	sigaction(SIGINT, &usual, NULL);
	if (status < 0)
		notice_error(&err);
	/* The full screen would cover the complaint at once. */
	if (status < 0 || (status >= STATUS_FAILED && status <= STATUS_NOT_FOUND))
		ask_key("[b]ack to the review ?", "b");
}

static enum verdict choose(const struct settings *settings, const struct changes *changes,
			   struct choices *choices)
{
	AUTO(outline) struct outline outline;
	bool color = say_in_color(settings, STDERR_FILENO);

	outline_build(&outline, changes, choices);

	struct screen *screen = screen_open(&outline, stderr, color);
	enum verdict verdict = screen ? screen_run(screen) : questions_ask_all(&outline, color);

	while (verdict == VERDICT_SHELL) {
		visit_shell(settings, changes->session);
		verdict = screen ? screen_run(screen) : questions_ask_verdict(&outline, color);
	}
	screen_close(screen);
	return verdict;
}

/* The caller holds the lock. */
static int commit_chosen(const struct settings *settings, struct session *session,
			 struct changes *changes, struct choices *choices, bool to_branch,
			 struct error *err)
{
	struct commit_request request = cli_commit_request(settings);

	if (to_branch)
		cli_request_own_branch(&request, session);

	if (scan_changes(changes, session, err) < 0)
		return -1;

	AUTO(selection) struct selection selection = selection_new(changes, false);

	if (choices_apply(choices, &selection, err) < 0)
		return -1;
	request.paths = NULL;
	if (!ask_before_commit(&selection, &request))
		return OUTCOME_BACK;
	if (cli_commit(settings, session, &selection, &request, err) >= 0)
		return OUTCOME_DONE;
	if (err->status != STATUS_REFUSED)
		return -1;
	/* A hook that says no should not cost the user all their choices. */
	notice_error(err);
	return ask_key("[b]ack to the review  [k]eep for later ?", "bk") == 'b' ? OUTCOME_BACK
										: STATUS_REFUSED;
}

static int review(const struct settings *settings, struct session *session, struct changes *changes,
		  struct choices *choices, struct error *err)
{
	for (;;) {
		enum verdict verdict = choose(settings, changes, choices);

		if (verdict != VERDICT_COMMIT && verdict != VERDICT_BRANCH)
			return verdict == VERDICT_KEEP ? 0 : 128 + SIGINT;
		if (pick_lock(session, err) < 0)
			return -1;

		int outcome = commit_chosen(settings, session, changes, choices,
					    verdict == VERDICT_BRANCH, err);

		session_unlock(session);
		if (outcome != OUTCOME_BACK)
			return outcome;
		if (scan_changes(changes, session, err) < 0 ||
		    choices_check(choices, changes, err) < 0)
			return -1;
	}
}

int cli_review(const struct settings *settings, struct session *session, struct error *err)
{
	AUTO(changes) struct changes changes = {0};
	AUTO(choices) struct choices choices = {0};

	if (scan_changes(&changes, session, err) < 0)
		return -1;
	if (changes_item_count(&changes) == 0) {
		say("session %s has no changes", session->name);
		return 0;
	}
	choices_begin(&choices, &changes);
	return review(settings, session, &changes, &choices, err);
}

int verb_review(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	if (settings->rest.count > 0)
		return error_set(err, "review takes no paths: choose among the files in it");
	if (pick_session(&session, &store, settings, FOR_REVIEWING, err) < 0)
		return -1;
	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO)) {
		(void)error_set(err, "review needs a terminal");
		return error_advise(err, "without one, read the changes with:", "diff",
				    session.name, NULL);
	}

	int status = cli_review(settings, &session, err);

	if (status > STATUS_REFUSED)
		say("session %s is kept", session.name);
	return status;
}
