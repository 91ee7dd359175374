#include "cli/ui/prompt.h"
#include <string.h>

#include "base/advice.h"
#include "changes/count.h"
#include "cli/ui/ask.h"
#include "cli/ui/denials.h"
#include "cli/ui/questions.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "git/repository.h"
#include "review/words.h"

enum next {
	ASK_AGAIN,
	SHOW_AGAIN,
	DONE
};

/* Gives whether the change set is still the one that was shown. */
static int lock_as_shown(struct session *session, struct changes *changes, struct error *err)
{
	char shown[sizeof(changes->digest)];

	memcpy(shown, changes->digest, sizeof(shown));
	if (pick_lock(session, err) < 0 || scan_changes(changes, session, err) < 0)
		return -1;
	if (text_equal(shown, changes->digest))
		return 1;
	say("nothing was done: the changes are no longer the ones that were shown");
	return 0;
}

/* The questions leave out what the commit will. */
static bool ask_about_all(const struct changes *changes, struct commit_request *request,
			  enum on_ignored on_ignored)
{
	AUTO(selection) struct selection all = selection_new(changes, true);

	if (on_ignored != IGNORED_TAKE) {
		AUTO(selection) struct selection ignored = ignored_part_of(&all, NULL);

		ignored_part_remove(&all, &ignored);
	}
	return questions_confirm_left(&all) && ask_before_commit(&all, request);
}

static int commit(const struct settings *settings, struct session *session, struct changes *changes,
		  bool to_branch, enum on_ignored on_ignored, struct error *err)
{
	struct commit_request request = cli_commit_request(settings);

	if (to_branch)
		cli_request_own_branch(&request, session);
	else
		request.options = ignored_files_flag(settings, on_ignored);
	if (!ask_about_all(changes, &request, on_ignored))
		return ASK_AGAIN;

	int same = lock_as_shown(session, changes, err);

	if (same <= 0)
		return same < 0 ? -1 : SHOW_AGAIN;

	AUTO(selection) struct selection all = selection_new(changes, true);

	if (cli_commit_with(settings, session, &all, &request, on_ignored, err) == 0)
		return SHOW_AGAIN;
	if (err->status != STATUS_REFUSED)
		return -1;
	notice_error(err);
	return ASK_AGAIN;
}

static int commit_asking_about_ignored(const struct settings *settings, struct session *session,
				       struct changes *changes, struct error *err)
{
	int key = ask_key(
		"Commit. The ignored files?  [l]eave them  [d]rop them  [t]ake them  [b]ack ?",
		"ldtb");

	if (key == 'l')
		return commit(settings, session, changes, false, IGNORED_LEAVE, err);
	if (key == 'd')
		return commit(settings, session, changes, false, IGNORED_DROP, err);
	return key == 't' ? commit(settings, session, changes, false, IGNORED_TAKE, err)
			  : ASK_AGAIN;
}

static int discard(const struct settings *settings, struct session *session, struct error *err)
{
	if (pick_lock(session, err) < 0 || cli_discard(settings, session, true, err) < 0)
		return -1;
	AUTO(mem) char *undo = advice_command("undo", session->name, NULL);

	say("discarded; take that back within a day with: %s", undo);
	return DONE;
}

static int keep(const struct session *session)
{
	const char *name = session->name;

	say("session %s is kept", name);
	say_advice("decide:  ", "review", name, NULL);
	say_advice("go on:   ", "resume", name, NULL);
	return DONE;
}

static int act(const struct settings *settings, struct session *session, struct changes *changes,
	       int key, struct error *err)
{
	switch (key) {
	case 'a':
		return denials_offer(settings, session, true, err) < 0 ? -1 : ASK_AGAIN;
	case 'b':
	case 'c':
		return commit(settings, session, changes, key == 'b',
			      ignored_files_choice(settings), err);
	case 'i':
		return commit_asking_about_ignored(settings, session, changes, err);
	case 'd':
		return cli_diff(settings, changes, err) < 0 ? -1 : ASK_AGAIN;
	case 'r': {
		int status = cli_review(settings, session, err);

		if (status < 0)
			return -1;
		return status > STATUS_REFUSED ? keep(session) : SHOW_AGAIN;
	}
	case 'x':
		return discard(settings, session, err);
	default:
		return keep(session);
	}
}

/* Says what [c]ommit does with the ignored files. Gives whether there are any. */
static bool offer_ignored(const struct settings *settings, const struct changes *changes)
{
	static const char *const fates[] = {
		[IGNORED_TAKE] = "takes", [IGNORED_LEAVE] = "leaves", [IGNORED_DROP] = "drops"};
	AUTO(selection) struct selection all = selection_new(changes, true);
	AUTO(selection) struct selection ignored = ignored_part_of(&all, NULL);
	AUTO(bytes) struct bytes share = {0};

	if (selection_count(&ignored) == 0)
		return false;
	words_number(&share, count_selected(&ignored));
	bytes_add_text(&share, " of ");
	words_count(&share, count_selected(&all), "change");
	fprintf(stderr, "Git ignores %s: [c] %s them, [i] lets you choose.\n", share.data,
		fates[ignored_files_choice(settings)]);
	return true;
}

static int ask_what_next(const struct settings *settings, const struct session *session,
			 const struct changes *changes)
{
	bool has_branch = repository_of_workspace(session) != NULL;
	bool has_denials = denials_are_open(settings, session);
	bool has_ignored = offer_ignored(settings, changes);
	AUTO(mem)
	char *question =
		text_format("[c]ommit  %s[d]iff  [r]eview  %s[k]eep for later  [x] discard ?",
			    has_branch ? "[b]ranch  " : "", has_denials ? "[a]llow  " : "");
	AUTO(mem)
	char *keys = text_format("cdrkx%s%s%s", has_branch ? "b" : "", has_denials ? "a" : "",
				 has_ignored ? "i" : "");

	return ask_key(question, keys);
}

int cli_prompt(const struct settings *settings, struct session *session, struct changes *changes,
	       struct error *err)
{
	for (int next = SHOW_AGAIN;;) {
		if (next == SHOW_AGAIN &&
		    (fputc('\n', stderr) == EOF || cli_summary(settings, changes, stderr, err) < 0))
			break;
		fputc('\n', stderr);
		next = act(settings, session, changes, ask_what_next(settings, session, changes),
			   err);
		session_unlock(session);
		if (next < 0)
			return -1;
		if (next == DONE || session_is_held(session))
			return 0;
		if (next == SHOW_AGAIN && scan_changes(changes, session, err) < 0)
			return -1;
	}
	keep(session); /* the terminal is gone */
	return 0;
}
