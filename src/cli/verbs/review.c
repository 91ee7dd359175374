/*
 * ephemeral review. The session is not locked while the user reads, so it can be resumed or
 * committed from elsewhere; a commit from here then finds another digest, and is refused.
 */
#include <signal.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/userns.h"
#include "changes/ignored_part.h"
#include "checkpoint/record.h"
#include "cli/ui/ask.h"
#include "cli/ui/editor.h"
#include "cli/ui/ignored_files.h"
#include "cli/ui/questions.h"
#include "cli/ui/scan.h"
#include "cli/ui/send.h"
#include "cli/ui/turn_review.h"
#include "cli/verbs/verbs.h"
#include "review/words.h"
#include "session/moment.h"

enum review_outcome {
	OUTCOME_DONE,
	OUTCOME_BACK
};

struct review {
	const struct settings *settings;
	struct session *session;
	struct changes changes;
	struct choices choices;
	struct outline outline;
	struct screen *screen; /* NULL where it asks questions */
	bool color;
};

static void review_cleanup(struct review *review)
{
	screen_close(review->screen);
	outline_cleanup(&review->outline);
	choices_cleanup(&review->choices);
	changes_cleanup(&review->changes);
}

static void tell(const struct review *review, const char *text)
{
	if (review->screen)
		screen_say(review->screen, text);
	else
		say("%s", text);
}

/* The full screen would cover the complaint at once. */
static void complain(const struct error *err)
{
	if (err)
		notice_error(err);
	ask_key("[b]ack to the review ?", "b");
}

static int run_shell(const struct settings *settings, const struct session *session,
		     struct error *err)
{
	AUTO(mem) char *launcher = dispatch_launcher_path();
	AUTO(strings) struct strings env = {0};
	const char *shell = getenv("SHELL");
	struct process process = PROCESS_INIT;

	strings_take(&env, text_format("EPHEMERAL_STATE_DIR=%s", settings->state_dir));
	if (getenv("PATH")) /* all of it, for the shell inside */
		strings_take(&env, text_format("PATH=%s", getenv("PATH")));
	if (session->running)
		strings_take(&env, text_format(MOMENT_VARIABLE "=%s", moment_id(session)));
	process.argv =
		(const char *[]){launcher,	"resume", session->name,
				 "--throwaway", "--",	  shell && *shell ? shell : "/bin/sh",
				 NULL};
	process.env = (const char *const *)env.items;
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
	if (status < 0 || (status >= STATUS_FAILED && status <= STATUS_NOT_FOUND))
		complain(status < 0 ? &err : NULL);
}

static bool has_checkpoints(const struct session *session)
{
	struct error unused; /* whoever asks for a step is told */
	uint64_t latest;

	return checkpoint_find_latest(session_lasting(session), &latest, &unused) == 0 &&
	       latest > 0;
}

/* Gives whether there is anything to review. If not, it says so. */
static bool show_changes(struct review *review, bool is_first)
{
	const struct changes *changes = &review->changes;
	AUTO(selection) struct selection all = selection_new(changes, true);
	AUTO(selection)
	struct selection starts_left = ignored_files_choice(review->settings) == IGNORED_TAKE
					       ? selection_new(changes, false)
					       : ignored_part_of(&all, NULL);
	struct error err;

	/* The choices are stored too, but that may have failed. */
	if (choices_check(&review->choices, changes, &err) < 0) {
		choices_cleanup(&review->choices);
		choices_begin(&review->choices, changes);
	}
	outline_cleanup(&review->outline);
	outline_build(&review->outline, changes, &review->choices);

	int recalled = outline_recall(&review->outline, &starts_left, &err);

	if (changes_item_count(changes) == 0 && notes_count_unsent(&review->outline.notes) == 0) {
		say("session %s has no changes", review->session->name);
		if (has_checkpoints(review->session))
			say_advice("see its checkpoints:", "log", review->session->name, NULL);
		return false;
	}
	if (is_first)
		review->screen = screen_open(stderr, review->color);
	if (review->screen) {
		screen_offer_steps(review->screen, has_checkpoints(review->session));
		screen_show(review->screen, &review->outline);
	}
	if (recalled < 0)
		tell(review, err.message);
	return true;
}

/* Gives whether the session is to be read again. */
static bool edit_file(struct review *review)
{
	const struct view_place *place = screen_place(review->screen);
	AUTO(edit_copy) struct edit_copy copy = {0};
	struct error err;

	if (!place->path || edit_copy_make(&copy, &review->changes, place->path, &err) < 0) {
		tell(review, place->path ? err.message : "Only a changed file can be edited");
		return false;
	}

	int outcome = editor_run(&copy, place->number, review->session, &review->changes, &err);

	if (outcome < 0)
		complain(&err);
	else if (outcome == EDIT_UNCHANGED)
		tell(review,
		     "The file is unchanged. An editor with a window must wait: code --wait");
	else if (outcome == EDIT_MERGED)
		tell(review,
		     "Your edit is in the session, merged with what changed there meanwhile");
	else
		tell(review, "Your edit is in the session");
	return outcome != EDIT_UNCHANGED;
}

static void send_notes(struct review *review)
{
	struct notes *notes = &review->outline.notes;
	AUTO(bytes) struct bytes prompt = {0}, done = {0};
	struct error err;

	/* Another review may have sent some, or added more. */
	int unsent =
		notes_read(notes, &review->changes, &err) < 0 ? -1 : (int)notes_count_unsent(notes);

	if (unsent <= 0 || cli_can_send(review->session, &err) < 0) {
		tell(review,
		     unsent == 0 ? "There are no notes to send; t writes one" : err.message);
		return;
	}
	notes_write_prompt(notes, &prompt);

	int sent = cli_send(review->settings, review->session, prompt.data, &err);

	if (sent < 0) {
		error_add_hint(&err, "the notes are kept, and do not count as sent");
		complain(&err);
	} else if (notes_mark_sent(notes, &err) < 0) {
		error_add_prefix(&err,
				 "the agent has the notes, but they could not be marked as sent");
		complain(&err);
	} else {
		bytes_add_text(&done, "Sent ");
		words_count(&done, (uint64_t)unsent, "note");
		bytes_add_text(&done, sent == SENT_TO_RUNNING
					      ? "; r shows what the agent has done since"
					      : "");
		tell(review, done.data);
	}
}

/* What stays of a file that was committed in part is no news to the next review. */
static void follow_commit(struct review *review)
{
	struct readings *readings = &review->outline.readings;
	struct error unused;

	ARRAY_EACH(split, &review->choices.splits)
		readings_follow_commit(readings, split->change, &split->content);
	/* At worst such a file is marked as changed. */
	best_effort(ledger_save(&readings->ledger, &unused));
}

/* The caller holds the lock. */
static int commit_chosen(struct review *review, bool to_branch, struct error *err)
{
	struct commit_request request = cli_commit_request(review->settings);

	if (to_branch)
		cli_request_own_branch(&request, review->session);
	if (scan_changes(&review->changes, review->session, err) < 0)
		return -1;

	AUTO(selection) struct selection selection = selection_new(&review->changes, false);

	if (choices_apply(&review->choices, &selection, err) < 0)
		return -1;
	request.paths = NULL;
	if (!ask_before_commit(&selection, &request))
		return OUTCOME_BACK;
	if (cli_commit(review->settings, review->session, &selection, &request, err) >= 0) {
		follow_commit(review);
		return OUTCOME_DONE;
	}
	if (err->status != STATUS_REFUSED)
		return -1;
	notice_error(err);
	return ask_key("[b]ack to the review  [k]eep for later ?", "bk") == 'b' ? OUTCOME_BACK
										: STATUS_REFUSED;
}

static int commit(struct review *review, bool to_branch, struct error *err)
{
	if (pick_lock(review->session, err) < 0)
		return -1;

	int outcome = commit_chosen(review, to_branch, err);

	session_unlock(review->session);
	return outcome;
}

/* Runs until the user leaves or commits, or the session is to be read again. */
static enum verdict choose(struct review *review)
{
	struct screen *screen = review->screen;
	enum verdict verdict =
		screen ? screen_run(screen) : questions_ask_all(&review->outline, review->color);

	for (;;) {
		switch (verdict) {
		case VERDICT_SHELL:
			visit_shell(review->settings, review->session);
			break;
		case VERDICT_EDIT:
			if (edit_file(review))
				return VERDICT_REFRESH;
			break;
		case VERDICT_SEND:
			send_notes(review);
			return VERDICT_REFRESH;
		case VERDICT_EARLIER:
		case VERDICT_LATER:
			verdict = turn_review_run(screen, &review->outline, verdict);
			if (verdict != VERDICT_WHOLE)
				return verdict;
			break;
		default:
			return verdict;
		}
		verdict = screen ? screen_run(screen)
				 : questions_ask_verdict(&review->outline, review->color);
	}
}

int cli_review(const struct settings *settings, struct session *session, struct error *err)
{
	AUTO(review)
	struct review review = {.settings = settings,
				.session = session,
				.color = say_in_color(settings, STDERR_FILENO)};

	if (scan_changes(&review.changes, session, err) < 0)
		return -1;
	for (bool is_first = true; show_changes(&review, is_first); is_first = false) {
		enum verdict verdict = choose(&review);

		if (verdict == VERDICT_REFRESH) {
			if (pick_refresh(session, err) < 0 ||
			    scan_changes(&review.changes, session, err) < 0)
				return -1;
			continue;
		}
		outline_forget_texts(&review.outline);
		if (verdict != VERDICT_COMMIT && verdict != VERDICT_BRANCH)
			return verdict == VERDICT_KEEP ? 0 : 128 + SIGINT;

		int outcome = commit(&review, verdict == VERDICT_BRANCH, err);

		if (outcome != OUTCOME_BACK)
			return outcome;
		if (scan_changes(&review.changes, session, err) < 0)
			return -1;
	}
	return 0;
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

	if (status > STATUS_REFUSED && !session.running)
		say("session %s is kept", session.name);
	return status;
}
