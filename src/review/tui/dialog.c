#include "review/tui/dialog.h"

#include <signal.h>
#include <string.h>

#include "base/escape.h"
#include "review/tui/draw.h"
#include "review/tui/palette.h"

enum {
	KEY_RUBOUT = 127,
	KEY_BACKGROUND = KEY_MAX + 0x1000, /* clear of those that a terminal's description adds */
	KEY_PASTE_START,
	KEY_PASTE_END,
	ESCAPE_MILLISECONDS = 50,
	LONGEST_ANSWER = 64,
};

/* A line that is being typed, on both sides of the cursor. */
struct typed_line {
	struct bytes before, after;
	bool is_pasted;
};

static void tell_terminal(const struct dialog *dialog, const char *sequence)
{
	fputs(sequence, dialog->out);
	fflush(dialog->out);
}

void dialog_begin(struct dialog *dialog, bool asks_for_background)
{
	noecho();
	raw();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_MILLISECONDS);
	define_key("\033]11;", KEY_BACKGROUND);
	define_key("\033[200~", KEY_PASTE_START);
	define_key("\033[201~", KEY_PASTE_END);
	if (asks_for_background)
		tell_terminal(dialog, "\033]11;?\033\\");
}

/* The answer ends with a bell, or with an escape and a backslash. */
static void read_background(void)
{
	char answer[LONGEST_ANSWER] = "";
	int key;

	timeout(ESCAPE_MILLISECONDS * 10);
	for (size_t size = 0;
	     size + 1 < sizeof(answer) && (key = getch()) != ERR && key != '\a' && key != '\\';
	     size++)
		answer[size] = (char)key;
	timeout(-1);
	palette_set_background(answer);
}

int dialog_key(struct dialog *dialog)
{
	errno = 0;

	int key = getch();

	if (key == CONTROL('c') || (key == ERR && errno != EINTR))
		dialog->is_interrupted = true;
	else if (key == CONTROL('z') || key == KEY_SUSPEND)
		kill(0, SIGTSTP);
	else if (key == CONTROL('l'))
		clearok(curscr, TRUE);
	else if (key == KEY_BACKGROUND)
		read_background();
	else if (key != KEY_RESIZE)
		return key;
	return ERR;
}

bool dialog_has_key(int milliseconds)
{
	timeout(milliseconds);

	int key = getch();

	timeout(-1);
	if (key != ERR)
		ungetch(key);
	return key != ERR;
}

bool dialog_is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

/* What was typed ahead or pasted is no answer: the word "policy" would commit. */
bool dialog_confirm(struct dialog *dialog, const char *question)
{
	int key = ERR;

	flushinp();
	while (key == ERR && !dialog->is_interrupted) {
		draw_view(dialog->view);
		draw_footer(question);
		key = dialog_key(dialog);
	}
	return key == 'y';
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static size_t start_of_last(const struct bytes *text, bool is_word)
{
	size_t at = text->size;

	while (is_word && at > 0 && text->data[at - 1] == ' ')
		at--;
	while (is_word && at > 0 && text->data[at - 1] != ' ')
		at--;
	if (!is_word && at > 0)
		at--;
	while (at > 0 && continues_character(text->data[at]))
		at--;
	return at;
}

static size_t end_of_first(const struct bytes *text)
{
	size_t at = text->size > 0;

	while (at < text->size && continues_character(text->data[at]))
		at++;
	return at;
}

/* Moves the cursor to that byte of the whole line. */
static void move_cursor(struct typed_line *line, size_t at)
{
	bytes_add_text(&line->before, bytes_text(&line->after));
	bytes_truncate(&line->after, 0);
	bytes_add_text(&line->after, bytes_text(&line->before) + at);
	bytes_truncate(&line->before, at);
}

static void edit_line(struct typed_line *line, int key)
{
	size_t at = line->before.size;

	if (key == KEY_PASTE_START || key == KEY_PASTE_END) {
		line->is_pasted = key == KEY_PASTE_START;
	} else if (key == '\t' || dialog_is_enter(key)) {
		bytes_add_text(&line->before, " ");
	} else if (key == KEY_BACKSPACE || key == KEY_RUBOUT || key == '\b' ||
		   key == CONTROL('w')) {
		bytes_truncate(&line->before, start_of_last(&line->before, key == CONTROL('w')));
	} else if (key == CONTROL('u')) {
		bytes_truncate(&line->before, 0);
	} else if (key == KEY_LEFT) {
		move_cursor(line, start_of_last(&line->before, false));
	} else if (key == KEY_RIGHT || key == KEY_DC) {
		move_cursor(line, at + end_of_first(&line->after));
		if (key == KEY_DC)
			bytes_truncate(&line->before, at);
	} else if (key == KEY_HOME || key == CONTROL('a')) {
		move_cursor(line, 0);
	} else if (key == KEY_END || key == CONTROL('e')) {
		move_cursor(line, at + line->after.size);
	} else if (key >= ' ' && key <= 0xff) {
		bytes_add(&line->before, &(char){(char)key}, 1);
	}
}

static void draw_line(struct dialog *dialog, const char *label, const struct typed_line *line)
{
	AUTO(mem) char *typed = escape_text(bytes_text(&line->before));
	AUTO(mem) char *before = text_format("%s%s", label, typed);
	AUTO(mem) char *after = escape_text(bytes_text(&line->after));

	draw_view(dialog->view);
	draw_input(before, after);
}

/* The terminal marks what is pasted, so that a newline in it does not turn the rest into keys. */
bool dialog_read_line(struct dialog *dialog, const char *label, struct bytes *text)
{
	struct typed_line line = {.before = *text};
	int key = ERR;

	tell_terminal(dialog, "\033[?2004h");
	curs_set(1);
	while (!dialog->is_interrupted) {
		if (!dialog_has_key(0))
			draw_line(dialog, label, &line);
		key = dialog_key(dialog);
		if (!line.is_pasted && (dialog_is_enter(key) || key == KEY_ESCAPE))
			break;
		edit_line(&line, key);
	}
	curs_set(0);
	tell_terminal(dialog, "\033[?2004l");
	move_cursor(&line, line.before.size + line.after.size);
	bytes_cleanup(&line.after);
	*text = line.before;
	return dialog_is_enter(key) && !dialog->is_interrupted;
}

void dialog_say(struct dialog *dialog, const char *text)
{
	free(dialog->message);
	dialog->message = text ? escape_text(text) : NULL;
}
