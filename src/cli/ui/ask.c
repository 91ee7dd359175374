/*
 * Questions that one key answers. Only a key that a person pressed after the question may count.
 * The agent can make the terminal send bytes too, by asking it for a report, and the reply to the
 * commonest such request ends in "c". So input that came before, in a burst or as part of an
 * escape sequence is thrown away.
 */
#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "cli/cli.h"

enum {
	QUIET_MS = 120, /* before the question */
	BURST_MS = 25,	/* after a key */
	ESCAPE_MS = 300,
	DRAIN_LIMIT = 1 << 20,
	NAMED = 6,
	KEY_INTERRUPT = 3,
	KEY_END_OF_FILE = 4,
	KEY_SUSPEND = 26,
	KEY_ESCAPE = 27,
	NO_KEY = -1,
	HUNG_UP = -2,
};

static volatile sig_atomic_t ending_signal;

static void note_signal(int signal_number)
{
	ending_signal = signal_number;
}

static int read_key(int patience)
{
	struct pollfd input = {STDIN_FILENO, POLLIN, 0};
	unsigned char key;
	int ready = ending_signal ? -1 : poll(&input, 1, patience);

	if (ready <= 0)
		return ending_signal ? HUNG_UP : NO_KEY;
	return read(STDIN_FILENO, &key, 1) == 1 ? key : HUNG_UP;
}

/* Reads until all is quiet. Gives whether there was anything but the end of a line. */
static bool drain(int patience)
{
	bool found = false;

	for (int key, count = 0; count < DRAIN_LIMIT && (key = read_key(patience)) >= 0; count++) {
		found |= key != '\r' && key != '\n';
		if (key == KEY_ESCAPE)
			patience = ESCAPE_MS;
	}
	return found;
}

static int wait_for_key(const char *keys)
{
	for (;;) {
		int key = read_key(-1);

		if (key == HUNG_UP || key == KEY_INTERRUPT || key == KEY_END_OF_FILE)
			return 0;
		if (key == KEY_SUSPEND)
			return key;
		if (key > 0 && !drain(key == KEY_ESCAPE ? ESCAPE_MS : BURST_MS) &&
		    strchr(keys, tolower(key)))
			return tolower(key);
	}
}

static int ask_once(const char *question, const char *keys)
{
	struct termios usual, single_keys;

	if (tcgetattr(STDIN_FILENO, &usual) < 0)
		return 0;
	single_keys = usual;
	single_keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
	single_keys.c_cc[VMIN] = 1;
	single_keys.c_cc[VTIME] = 0;
	if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &single_keys) < 0)
		return 0;
	drain(QUIET_MS);
	fprintf(stderr, "%s ", question);

	int key = wait_for_key(keys);

	fprintf(stderr, "%c\n", isalpha(key) ? key : ' ');
	tcsetattr(STDIN_FILENO, TCSANOW, &usual);
	return key;
}

int ask_key(const char *question, const char *keys)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
	struct sigaction usual[LENGTH(signals)];
	int key;

	for (size_t i = 0; i < LENGTH(signals); i++)
		sigaction(signals[i], &(struct sigaction){.sa_handler = note_signal}, &usual[i]);
	while ((key = ask_once(question, keys)) == KEY_SUSPEND)
		kill(0, SIGTSTP);
	for (size_t i = 0; i < LENGTH(signals); i++)
		sigaction(signals[i], &usual[i], NULL);
	return key;
}

/* Names the selected changes that are sensitive, or else those in conflict. */
static bool name_changes(const struct changes *changes, bool sensitive, bool skips_sensitive)
{
	size_t count = 0;

	ARRAY_EACH(change, changes) {
		if (!change->selected ||
		    !(sensitive ? change->sensitive != NULL : change->conflict != 0) ||
		    (skips_sensitive && change->sensitive))
			continue;
		if (count++ < NAMED)
			say_more("%s%s %s", changes_name(changes, change), sensitive ? ":" : "",
				 sensitive ? change->sensitive
					   : conflict_describe(change->conflict));
	}
	if (count > NAMED)
		say_more("and %zu more", count - NAMED);
	return count > 0;
}

static bool can_mark_all(const struct changes *changes, bool skips_sensitive)
{
	ARRAY_EACH(change, changes)
		if (change->selected && change->conflict &&
		    !(skips_sensitive && change->sensitive) && !commit_can_mark(change))
			return false;
	return true;
}

static bool session_can_win_any(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (change->selected && change->conflict && commit_session_can_win(changes, change))
			return true;
	return false;
}

bool ask_before_commit(const struct invocation *call, struct commit_request *request)
{
	if (!request->allow_sensitive && !request->skip_sensitive &&
	    name_changes(&call->changes, true, false)) {
		int key = ask_key("Let these run later on this machine?  "
				  "[y]es  [n]o, commit the rest  [b]ack ?",
				  "ynb");

		if (key != 'y' && key != 'n')
			return false;
		request->allow_sensitive = key == 'y';
		request->skip_sensitive = key == 'n';
	}
	if (request->on_conflict == RESOLVE_REFUSE &&
	    name_changes(&call->changes, false, request->skip_sensitive)) {
		bool marks = can_mark_all(&call->changes, request->skip_sensitive);
		bool can_win = session_can_win_any(&call->changes);
		AUTO(mem) char *keys = text_format("h%s%sb", can_win ? "s" : "", marks ? "m" : "");
		AUTO(mem)
		char *question = text_format(
			"Whose version should these have?  [h]ost  %s%s[b]ack ?",
			can_win ? "[s]ession  " : "", marks ? "both, with [m]arkers  " : "");
		int key = ask_key(question, keys);

		if (key != 'h' && key != 's' && key != 'm')
			return false;
		request->on_conflict = key == 'h'   ? RESOLVE_HOST
				       : key == 's' ? RESOLVE_SESSION
						    : RESOLVE_MARKERS;
	}
	return true;
}
