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

#include "base/notice.h"
#include "changes/git/rejections.h"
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

static bool is_conflict_to_ask(const struct selection *selection,
			       const struct commit_request *request, const struct concern *concern)
{
	bool is_skipped = request->skip_sensitive && concern->sensitive;

	return selection->chosen[concern->item] && concern->conflict && !is_skipped;
}

static bool ask_about_sensitive(const struct selection *selection, struct commit_request *request)
{
	AUTO(concerns) struct concerns concerns = concerns_list(selection->changes);
	AUTO(concerns) struct concerns asked = {0};
	AUTO(strings) struct strings lines = {0};

	ARRAY_EACH(concern, &concerns)
		if (selection->chosen[concern->item] && concern->sensitive)
			*ARRAY_PUSH(&asked) = *concern;
	concerns_describe_sensitive(selection->changes, &asked, &lines);
	if (lines.count == 0)
		return true;
	for (size_t i = 0; i < lines.count && i < NAMED; i++)
		say_more("%s", lines.items[i]);
	if (lines.count > NAMED)
		say_more("and %zu more", lines.count - NAMED);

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
	AUTO(concerns) struct concerns concerns = concerns_list(changes);
	bool marks = true, can_win = false;
	size_t count = 0;

	ARRAY_EACH(concern, &concerns) {
		if (!is_conflict_to_ask(selection, request, concern))
			continue;
		marks &= commit_can_mark(selection, concern);
		can_win |= commit_session_can_win(concern);
		if (count++ < NAMED)
			say_more("%s %s", changes_name_of(changes, concern->path),
				 conflict_describe(concern->conflict));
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

static void leave_history(struct selection *selection)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(repository, &changes->repositories)
		selection->chosen[changes_item_of(changes, repository)] = false;
	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].repository >= 0)
			selection->chosen[i] = false;
}

static bool ask_about_rejected(struct selection *selection, struct commit_request *request)
{
	AUTO(strings) struct strings paths = {0};
	rejections_list(selection, &paths);
	if (paths.count == 0)
		return true;
	say("the session's commits or index hold changes that you are not taking as files");
	for (size_t i = 0; i < paths.count && i < NAMED; i++)
		say_more("%s", changes_name_of(selection->changes, paths.items[i]));
	if (paths.count > NAMED)
		say_more("and %zu more", paths.count - NAMED);

	int key = ask_key(
		"Take which?  the [f]iles without the commits  [a]ll the same, both  [b]ack ?",
		"fab");

	if (key == 'f' && !request->branch)
		leave_history(selection);
	request->on_rejected = key == 'a' ? REJECTED_BOTH : REJECTED_FILES;
	return key == 'f' || key == 'a';
}

bool ask_before_commit(struct selection *selection, struct commit_request *request)
{
	bool is_answered = request->allow_sensitive || request->skip_sensitive;

	if (request->on_rejected == REJECTED_REFUSE && !ask_about_rejected(selection, request))
		return false;
	if (!is_answered && !ask_about_sensitive(selection, request))
		return false;
	return request->branch || request->on_conflict != RESOLVE_REFUSE ||
	       ask_about_conflicts(selection, request);
}
