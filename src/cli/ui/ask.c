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

#include "cli/ui/ask.h"
#include "cli/ui/say.h"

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

static bool is_sensitive_to_ask(const struct selection *selection, const struct change *change)
{
	return selection_has(selection, change) && change->sensitive;
}

static bool is_conflict_to_ask(const struct selection *selection,
			       const struct commit_request *request, const struct change *change)
{
	bool is_skipped = request->skip_sensitive && change->sensitive;

	return selection_has(selection, change) && change->conflict && !is_skipped;
}

static bool ask_about_sensitive(const struct selection *selection, struct commit_request *request)
{
	size_t count = 0;

	ARRAY_EACH(change, selection->changes)
		if (is_sensitive_to_ask(selection, change) && count++ < NAMED)
			say_more("%s: %s", changes_name(selection->changes, change),
				 change->sensitive);
	if (count == 0)
		return true;
	if (count > NAMED)
		say_more("and %zu more", count - NAMED);

	int key = ask_key("Let these run later on this machine?  "
			  "[y]es  [n]o, commit the rest  [b]ack ?",
			  "ynb");

	request->allow_sensitive = key == 'y';
	request->skip_sensitive = key == 'n';
	return key == 'y' || key == 'n';
}

static bool ask_about_conflicts(const struct selection *selection, struct commit_request *request)
{
	const struct changes *changes = selection->changes;
	bool marks = true, can_win = false;
	size_t count = 0;

	ARRAY_EACH(change, changes) {
		if (!is_conflict_to_ask(selection, request, change))
			continue;
		marks &= commit_can_mark(selection, change);
		can_win |= commit_session_can_win(changes, change);
		if (count++ < NAMED)
			say_more("%s %s", changes_name(changes, change),
				 conflict_describe(change->conflict));
	}
	if (count == 0)
		return true;
	if (count > NAMED)
		say_more("and %zu more", count - NAMED);

	AUTO(mem) char *keys = text_format("h%s%sb", can_win ? "s" : "", marks ? "m" : "");
	AUTO(mem)
	char *question =
		text_format("Whose version should these have?  [h]ost  %s%s[b]ack ?",
			    can_win ? "[s]ession  " : "", marks ? "both, with [m]arkers  " : "");
	int key = ask_key(question, keys);

	if (key == 'h')
		request->on_conflict = RESOLVE_HOST;
	else if (key == 's')
		request->on_conflict = RESOLVE_SESSION;
	else if (key == 'm')
		request->on_conflict = RESOLVE_MARKERS;
	return request->on_conflict != RESOLVE_REFUSE;
}

bool ask_before_commit(const struct selection *selection, struct commit_request *request)
{
	bool is_answered = request->allow_sensitive || request->skip_sensitive;

	if (!is_answered && !ask_about_sensitive(selection, request))
		return false;
	return request->on_conflict != RESOLVE_REFUSE || ask_about_conflicts(selection, request);
}
