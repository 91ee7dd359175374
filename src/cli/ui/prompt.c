/* The question at the end of a run. No lock is held while the user thinks. */
#include <string.h>

#include "base/advice.h"
#include "cli/cli.h"
#include "cli/ui/scan.h"

#define QUESTION "[c]ommit  [d]iff  [r]eview  [k]eep for later  [x] discard ?"

enum next {
	ASK_AGAIN,
	SHOW_AGAIN,
	DONE
};

/* Gives whether the change set is still the one that was shown. */
static int lock_as_shown(struct invocation *call, struct error *err)
{
	char shown[sizeof(call->changes.digest)];

	memcpy(shown, call->changes.digest, sizeof(shown));
	if (pick_lock(call, err) < 0 || scan_changes(call, err) < 0)
		return -1;
	if (text_equal(shown, call->changes.digest))
		return 1;
	say("nothing was done: the changes are no longer the ones that were shown");
	return 0;
}

static int commit(struct invocation *call, struct error *err)
{
	struct commit_request request = cli_commit_request(&call->settings);

	if (!ask_before_commit(call, &request))
		return ASK_AGAIN;

	int same = lock_as_shown(call, err);

	if (same <= 0)
		return same < 0 ? -1 : SHOW_AGAIN;
	if (cli_commit(call, &request, err) == 0)
		return SHOW_AGAIN;
	if (err->status != STATUS_REFUSED)
		return -1;
	notice_error(err);
	return ASK_AGAIN;
}

static int discard(struct invocation *call, struct error *err)
{
	if (pick_lock(call, err) < 0 || cli_discard(call, true, err) < 0)
		return -1;
	AUTO(mem) char *undo = advice_command("undo", call->session.name, NULL);

	say("discarded; take that back within a day with: %s", undo);
	return DONE;
}

static int keep(const struct invocation *call)
{
	const char *name = call->session.name;

	say("session %s is kept", name);
	say_advice("decide:  ", "review", name, NULL);
	say_advice("go on:   ", "resume", name, NULL);
	return DONE;
}

static int act(struct invocation *call, int key, struct error *err)
{
	switch (key) {
	case 'c':
		return commit(call, err);
	case 'd':
		return cli_diff(call, err) < 0 ? -1 : ASK_AGAIN;
	case 'r': {
		int status = cli_review(call, err);

		return status < 0 ? -1 : status > STATUS_REFUSED ? keep(call) : SHOW_AGAIN;
	}
	case 'x':
		return discard(call, err);
	default:
		return keep(call);
	}
}

int cli_prompt(struct invocation *call, struct error *err)
{
	for (int next = SHOW_AGAIN;;) {
		if (next == SHOW_AGAIN &&
		    (fputc('\n', stderr) == EOF || cli_summary(call, stderr, err) < 0))
			break;
		fputc('\n', stderr);
		next = act(call, ask_key(QUESTION, "cdrkx"), err);
		session_unlock(&call->session);
		if (next < 0)
			return -1;
		if (next == DONE || session_is_held(&call->session))
			return 0;
		if (next == SHOW_AGAIN && scan_changes(call, err) < 0)
			return -1;
	}
	keep(call); /* the terminal is gone */
	return 0;
}
