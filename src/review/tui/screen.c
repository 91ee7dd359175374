#include "review/tui/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>

#include "git/repository.h"
#include "review/tui/draw.h"
#include "review/tui/keys.h"
#include "review/tui/palette.h"
#include "review/words.h"

/* Last, because it defines words such as "lines" and "columns" as macros. */
#include <term.h>

enum {
	GLANCE_MILLISECONDS = 300 /* a file that the cursor leaves sooner was only passed */
};

struct screen {
	SCREEN *terminal;
	struct view view;
	struct dialog dialog;
	struct view_place place;
	bool can_ask_for_background;
	bool has_steps;
	bool has_terminal;
};

static const char *const help[][2] = {
	{"Space", "take or leave the file, directory or hunk"},
	{"a", "take or leave everything"},
	{"c", "commit what is taken; the rest stays in the session"},
	{"b", "the same to a branch with the session's name"},
	{"q  Ctrl-C", "keep the session, and all that you marked, for later"},
	{"t  x", "write or change a note on the line or file; delete it"},
	{"S", "send the notes to the agent as its next prompt"},
	{"e", "edit the session's file in $VISUAL or $EDITOR"},
	{"s", "a shell on all of the session's files; it changes nothing"},
	{"o  d", "only what is new: in files and lines; in lines alone"},
	{"m  r", "mark the file as read or unread; look for newer changes"},
	{"< >  0", "read the previous or next turn's work; back to the whole"},
	{"w  W", "pass over white space; show words in place of lines"},
	{"+ -", "more or fewer lines around each change"},
	{"v  z", "side by side; give the diff the whole width"},
	{"j k  Down Up", "move in the list, or in the diff"},
	{"PgDn PgUp  g G", "by a screen; to the start or the end"},
	{"Ctrl-D Ctrl-U", "scroll the diff, also from the list"},
	{"Tab", "switch between the list and the diff"},
	{"Enter  l h", "open or close a directory; enter or leave the diff"},
	{"] [", "next or previous hunk, and on to other files"},
	{"/  n N", "search names and diffs; next or previous match"},
};

static void show_help(struct dialog *dialog)
{
	for (size_t first = 0; first < LENGTH(help) && !dialog->is_interrupted;) {
		size_t next = draw_help(help, first, LENGTH(help));

		draw_footer(next < LENGTH(help) ? "Press any key for more" : "Press any key");
		if (dialog_key(dialog) != ERR)
			first = next;
	}
}

static void show_step_hints(const struct view *view)
{
	const struct outline_step *step = view->outline->step;
	const struct key_hint hints[] = {
		{step->is_first ? NULL : "<", "previous", 1},
		{step->is_last ? NULL : ">", "next", 1},
		{"0", "whole session", 0},
		{"tab", view->in_text ? "list" : "diff", 3},
		{"]", "hunk", 4},
		{view->sheet.is_folded ? "enter" : NULL, "unfold", 2},
		{"q", "keep", 0},
		{"?", "help", 2},
	};

	draw_hints(hints, LENGTH(hints));
}

static void show_hints(const struct view *view, bool has_steps)
{
	size_t unsent = notes_count_unsent(&view->outline->notes);
	struct topic total = outline_total(view->outline);
	bool has_new = (total.changed > 0 || total.unread < total.leaves) &&
		       outline_has_new(view->outline);
	const struct topic *topic = view_topic(view);
	bool has_earlier = topic->kind == TOPIC_FILE &&
			   readings_of(&view->outline->readings, topic->delta)->earlier;
	AUTO(bytes) struct bytes send = {0};

	bytes_add_text(&send, "send ");
	words_count(&send, unsent, "note");

	const struct key_hint hints[] = {
		{"space", "take/leave", 1},
		{"tab", view->in_text ? "list" : "diff", 5},
		{"]", "hunk", 7},
		{"t", "note", 4},
		{unsent > 0 ? "S" : NULL, send.data, 2},
		{view->sheet.is_folded ? "enter" : NULL, "unfold", 1},
		{has_earlier ? "d" : NULL, view->sheet.is_since_read ? "whole diff" : "since read",
		 3},
		{"e", "edit", 8},
		{has_new || view->only_new ? "o" : NULL, view->only_new ? "all" : "only new",
		 view->only_new || total.changed > 0 ? 3 : 6},
		{"v", "side by side", 11},
		{"w", "white space", 12},
		{view->outline->changes->session->running ? "r" : NULL, "refresh", 3},
		{has_steps ? "<" : NULL, "turns", 4},
		{"s", "shell", 9},
		{"c", "commit", 3},
		{"b", "branch", 10},
		{"q", "keep", 0},
		{"?", "help", 0},
	};

	draw_hints(hints, LENGTH(hints));
}

static size_t count_taken_and_changed(const struct outline *outline)
{
	size_t count = 0;

	ARRAY_EACH(topic, outline)
		count += topic->kind == TOPIC_FILE && topic->changed &&
			 topic->taken + topic->split > 0;
	return count;
}

static enum verdict confirm_commit(struct dialog *dialog, enum verdict verdict)
{
	const struct outline *outline = dialog->view->outline;
	const struct session *session = outline->changes->session;
	struct topic total = outline_total(outline);
	size_t changed = count_taken_and_changed(outline),
	       unsent = notes_count_unsent(&outline->notes);
	AUTO(bytes) struct bytes question = {0};

	if (total.taken + total.split == 0) {
		dialog_say(dialog, "Nothing is taken");
		return VERDICT_NONE;
	}
	if (verdict == VERDICT_BRANCH && !repository_of_workspace(session)) {
		dialog_say(dialog, "A branch needs a git repository");
		return VERDICT_NONE;
	}
	bytes_add_text(&question, "Commit ");
	outline_describe_total(&question, outline);
	if (verdict == VERDICT_BRANCH)
		bytes_printf(&question, " to branch %s", session->name);
	bytes_add_text(&question, "?  ");
	if (changed > 0) {
		words_count(&question, changed, "file");
		bytes_add_text(&question, " changed since you last read.  ");
	}
	if (unsent > 0 && total.taken == total.leaves && !session->running) {
		words_count(&question, unsent, "unsent note");
		bytes_add_text(&question, " will go with the session.  ");
	}
	bytes_add_text(&question, "[y]es  [n]o");
	return dialog_confirm(dialog, question.data) ? verdict : VERDICT_NONE;
}

static enum verdict decide(struct dialog *dialog, int key)
{
	/* A letter in the midst of pasted text starts no editor and no agent. */
	if ((key == 'e' || key == 'S') && dialog_has_key(0))
		return VERDICT_NONE;
	switch (key) {
	case 'b':
		return confirm_commit(dialog, VERDICT_BRANCH);
	case 'c':
		return confirm_commit(dialog, VERDICT_COMMIT);
	case 'e':
		return VERDICT_EDIT;
	case 'q':
		return VERDICT_KEEP;
	case 'r':
		return VERDICT_REFRESH;
	case 's':
		return VERDICT_SHELL;
	case 'S':
		return VERDICT_SEND;
	case '<':
		return VERDICT_EARLIER;
	case '>':
		return VERDICT_LATER;
	case '?':
		show_help(dialog);
		return VERDICT_NONE;
	default:
		return VERDICT_NONE;
	}
}

/* Draws a step, and acts on one key. None of them marks, writes or remembers anything. */
static enum verdict take_turn_in_step(struct dialog *dialog)
{
	const struct outline_step *step = dialog->view->outline->step;

	draw_view(dialog->view);
	if (dialog->message)
		draw_footer(dialog->message);
	else
		show_step_hints(dialog->view);

	int key = dialog_key(dialog);
	bool is_letter = key > 0 && key <= '~';

	if (key == ERR)
		return VERDICT_NONE;
	dialog_say(dialog, NULL);
	if (key == '0')
		return VERDICT_WHOLE;
	if (is_letter && strchr(" abcdemorstxS", key))
		dialog_say(dialog, "A step is only for reading; 0 goes back to the whole session");
	else if (key == '<' && step->is_first)
		dialog_say(dialog, "This is the first step");
	else if (key == '>' && step->is_last)
		dialog_say(dialog, "This is the last step; 0 goes back to the whole session");
	else if (is_letter && strchr("<>q?", key))
		return decide(dialog, key);
	else if (!keys_move(dialog->view, key))
		keys_look(dialog, key);
	return VERDICT_NONE;
}

static void remember(struct dialog *dialog)
{
	struct error err;

	if (outline_remember(dialog->view->outline, &err) < 0)
		dialog_say(dialog, err.message);
}

/* Draws the screen, and acts on one key. */
static enum verdict take_turn(struct screen *screen)
{
	struct dialog *dialog = &screen->dialog;
	struct view *view = &screen->view;

	view->zoomed &= view->in_text;
	if (view->outline->step)
		return take_turn_in_step(dialog);

	bool would_read = draw_view(view) && keys_would_read(view) && !dialog_has_key(0);

	if (dialog->message)
		draw_footer(dialog->message);
	else
		show_hints(view, screen->has_steps);
	if (would_read && !dialog_has_key(GLANCE_MILLISECONDS)) {
		keys_count_as_read(dialog);
		remember(dialog);
		return VERDICT_NONE;
	}

	int key = dialog_key(dialog);

	if (key == ERR)
		return VERDICT_NONE;
	dialog_say(dialog, NULL);
	if (keys_move(view, key) || keys_look(dialog, key))
		return VERDICT_NONE;
	/* Whoever decides something about the file in sight has not just passed it. */
	if (would_read && key != 'm')
		keys_count_as_read(dialog);

	bool was_mark = keys_mark(dialog, key);

	remember(dialog);
	return was_mark ? VERDICT_NONE : decide(dialog, key);
}

enum verdict screen_run(struct screen *screen)
{
	enum verdict verdict = VERDICT_NONE;

	if (!screen->has_terminal) {
		refresh();
		curs_set(0);
		flushinp();
		dialog_begin(&screen->dialog, screen->can_ask_for_background);
		screen->can_ask_for_background = false;
	}
	while (verdict == VERDICT_NONE && !screen->dialog.is_interrupted)
		verdict = take_turn(screen);
	if (screen->dialog.is_interrupted)
		verdict = VERDICT_INTERRUPTED;
	screen->has_terminal =
		verdict == VERDICT_EARLIER || verdict == VERDICT_LATER || verdict == VERDICT_WHOLE;
	if (!screen->has_terminal)
		endwin();
	/* The place is that in the whole session, to which the user comes back. */
	if (!screen->view.outline->step) {
		free(screen->place.path);
		screen->place = view_place(&screen->view);
	}
	return verdict;
}

void screen_show(struct screen *screen, struct outline *outline)
{
	view_begin(&screen->view, outline,
		   outline->step ? &(struct view_place){0} : &screen->place);
}

void screen_offer_steps(struct screen *screen, bool has_steps)
{
	screen->has_steps = has_steps;
}

void screen_say(struct screen *screen, const char *text)
{
	dialog_say(&screen->dialog, text);
}

const struct view_place *screen_place(const struct screen *screen)
{
	return &screen->place;
}

/* Asked of the terminal's description alone: starting ncurses would already clear the screen. */
static bool is_capable(int fd)
{
	struct winsize size;
	int unused;

	if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
	    (size.ws_col < DRAW_LEAST_COLUMNS || size.ws_row < DRAW_LEAST_LINES))
		return false;
	if (setupterm(NULL, fd, &unused) != OK)
		return false;

	bool capable = tigetstr("cup") && tigetstr("clear");

	del_curterm(cur_term);
	return capable;
}

struct screen *screen_open(FILE *out, bool color)
{
	bool is_utf8 = setlocale(LC_CTYPE, "") && text_equal(nl_langinfo(CODESET), "UTF-8");

	/* Names are shown as UTF-8 here, as in the summary and the diff. */
	if (!is_utf8)
		setlocale(LC_CTYPE, "C.UTF-8");

	SCREEN *terminal = is_capable(fileno(out)) ? newterm(NULL, out, stdin) : NULL;

	if (!terminal)
		return NULL;

	struct screen *screen = mem_zeroed(1, sizeof(*screen));

	screen->terminal = terminal;
	screen->view = VIEW_INIT;
	screen->dialog = (struct dialog){.view = &screen->view, .out = out};
	screen->can_ask_for_background = color && palette_begin();
	draw_begin(is_utf8);
	return screen;
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	if (!isendwin())
		endwin();
	delscreen(screen->terminal);
	view_cleanup(&screen->view);
	free(screen->dialog.message);
	free(screen->place.path);
	free(screen);
}
