#include "review/tui/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "git/repository.h"
#include "review/tui/draw.h"

/* Last, because it defines words such as "lines" and "columns" as macros. */
#include <errno.h>
#include <term.h>

#define CONTROL(letter) ((letter)&0x1f)
#define FOOTER "space take/leave  tab diff  ] hunk  s shell  c commit  b branch  q keep  ? help"

enum {
	KEY_ESCAPE = 27,
	KEY_RUBOUT = 127,
	ESCAPE_MILLISECONDS = 50,
	FAR = 1 << 30,
};

struct screen {
	SCREEN *terminal;
	struct view view;
	const char *message; /* in place of the footer, until the next key */
	bool zoomed, decided;
	enum verdict verdict;
};

static const char *const help[][2] = {
	{"j k  Down Up", "move in the list, or in the diff"},
	{"PgDn PgUp  g G", "by a screen; to the start or the end"},
	{"Ctrl-D Ctrl-U", "scroll the diff, also from the list"},
	{"Tab", "switch between the list and the diff"},
	{"Enter  l h", "open or close a directory; enter or leave the diff"},
	{"] [", "next or previous hunk, and on to other files"},
	{"Space", "take or leave the file, directory or hunk"},
	{"a", "take or leave everything"},
	{"/  n N", "search names and diffs; next or previous match"},
	{"z", "give the diff the whole width, or go back"},
	{"s", "a shell on all of the session's files; it changes nothing"},
	{"c", "commit what is taken; the rest stays in the session"},
	{"b", "the same to a branch with the session's name, not to your files"},
	{"q  Ctrl-C", "keep the session for later"},
};

static void decide(struct screen *screen, enum verdict verdict)
{
	if (!screen->decided)
		screen->verdict = verdict;
	screen->decided = true;
}

/* Gives ERR when there is nothing to act on but the screen is to be drawn again. */
static int read_key(struct screen *screen)
{
	errno = 0;

	int key = getch();

	if (key == CONTROL('c') || (key == ERR && errno != EINTR))
		decide(screen, VERDICT_INTERRUPTED);
	else if (key == CONTROL('z') || key == KEY_SUSPEND)
		kill(0, SIGTSTP);
	else if (key == CONTROL('l'))
		clearok(curscr, TRUE);
	else if (key != KEY_RESIZE)
		return key;
	return ERR;
}

/* Gives ERR only if the review is over. */
static int ask(struct screen *screen, const char *question)
{
	int key = ERR;

	while (key == ERR && !screen->decided) {
		draw_view(&screen->view, screen->zoomed);
		draw_footer(question, true);
		key = read_key(screen);
	}
	return key;
}

static bool is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

static void rub_out(struct bytes *typed)
{
	size_t size = typed->size - (typed->size > 0);

	while (size > 0 && (typed->data[size] & 0xc0) == 0x80)
		size--;
	bytes_truncate(typed, size);
}

/* Gives whether there is a pattern to search for. An empty one repeats the last. */
static bool read_pattern(struct screen *screen)
{
	AUTO(bytes) struct bytes typed = {0};

	for (int key = 0; !is_enter(key);) {
		AUTO(mem) char *shown = escape_text(bytes_text(&typed));
		AUTO(mem) char *question = text_format("/%s", shown);

		key = ask(screen, question);
		if (key == ERR || key == KEY_ESCAPE)
			return false;
		if (key == KEY_BACKSPACE || key == KEY_RUBOUT || key == '\b')
			rub_out(&typed);
		else if (key == CONTROL('u'))
			bytes_truncate(&typed, 0);
		else if (key >= ' ' && key <= 0xff)
			bytes_add(&typed, &(char){(char)key}, 1);
	}
	if (typed.size > 0) {
		free(screen->view.pattern);
		screen->view.pattern = escape_text(typed.data);
	}
	return true;
}

/* Escape or Ctrl-C ends a long search. Any other key waits its turn. */
static bool keep_searching(size_t done, size_t total)
{
	AUTO(mem) char *text = text_format("Searching: %zu%%  (Escape stops)", 100 * done / total);

	draw_footer(text, true);
	nodelay(stdscr, TRUE);

	int key = getch();

	nodelay(stdscr, FALSE);
	if (key != ERR && key != KEY_ESCAPE)
		ungetch(key);
	return key != KEY_ESCAPE && key != CONTROL('c');
}

static void search(struct screen *screen, int direction)
{
	if (!screen->view.pattern)
		screen->message = "Press / to search";
	else if (!view_search(&screen->view, direction, keep_searching))
		screen->message = "Not found";
}

static void toggle(struct screen *screen)
{
	struct view *view = &screen->view;
	const struct topic *topic = view_topic(view);
	int hunk = view->in_text ? view_hunk(view) : -1;

	if (topic->content && topic->content->source.index < 0) {
		screen->message = "These are taken or left with the files of their git directory";
		return;
	}
	if (topic->content)
		screen->message = "All commits and refs are taken or left together";
	while (topic->content)
		topic--;
	if (hunk >= 0)
		outline_take_hunk(view->outline, topic, (size_t)hunk, view->page.hunk_count,
				  !outline_has_hunk(view->outline, topic, (size_t)hunk));
	else
		outline_take(view->outline, topic, topic->taken < topic->leaves);
	if (hunk < 0 && view->in_text && topic->kind == TOPIC_FILE && view->page.hunk_count == 0)
		screen->message = "This change is taken or left as a whole";
}

static void toggle_all(struct outline *outline)
{
	struct topic total = outline_total(outline);

	outline_take_all(outline, total.taken < total.leaves);
}

/* What was typed ahead or pasted is no answer: the word "policy" would commit. */
static bool confirm(struct screen *screen, const char *question)
{
	flushinp();
	return ask(screen, question) == 'y';
}

static void confirm_commit(struct screen *screen, enum verdict verdict)
{
	const struct outline *outline = screen->view.outline;
	const struct session *session = outline->changes->session;
	struct topic total = outline_total(outline);
	AUTO(bytes) struct bytes question = {0};

	if (total.taken + total.split == 0) {
		screen->message = "Nothing is taken";
		return;
	}
	if (verdict == VERDICT_BRANCH && !repository_of_workspace(session)) {
		screen->message = "A branch needs a git repository";
		return;
	}
	bytes_add_text(&question, "Commit ");
	outline_describe_total(&question, outline);
	if (verdict == VERDICT_BRANCH)
		bytes_printf(&question, " to branch %s", session->name);
	bytes_add_text(&question, "?  [y]es  [n]o");
	if (confirm(screen, question.data))
		decide(screen, verdict);
}

static void show_help(struct screen *screen)
{
	do {
		draw_help(help, LENGTH(help));
		draw_footer("Press any key", false);
	} while (read_key(screen) == ERR && !screen->decided);
}

static void go_in(struct view *view, bool may_close)
{
	const struct topic *topic = view_topic(view);

	if (!view->in_text && outline_can_open(topic) && (may_close || !topic->open))
		view_fold(view, !topic->open);
	else
		view->in_text = true;
}

static void go_out(struct screen *screen)
{
	if (!screen->view.in_text)
		view_fold(&screen->view, false);
	screen->view.in_text = screen->zoomed = false;
}

static void move_by_screen(struct view *view, int direction)
{
	if (view->in_text)
		view_scroll(view, direction * (long)view->height);
	else
		view_move(view, direction * (long)view->height);
}

static bool act_on_motion(struct screen *screen, int key)
{
	struct view *view = &screen->view;

	if (key == 'j' || key == KEY_DOWN || key == 'k' || key == KEY_UP)
		view_move(view, key == 'j' || key == KEY_DOWN ? 1 : -1);
	else if (key == KEY_NPAGE || key == KEY_PPAGE)
		move_by_screen(view, key == KEY_NPAGE ? 1 : -1);
	else if (key == 'G' || key == KEY_END || key == 'g' || key == KEY_HOME)
		view_move(view, key == 'G' || key == KEY_END ? FAR : -FAR);
	else if (key == CONTROL('d') || key == CONTROL('u'))
		view_scroll(view, (key == CONTROL('d') ? 1 : -1) * (long)view->height / 2);
	else if (key == ']' || key == '[')
		view_step_hunk(view, key == ']' ? 1 : -1);
	else if (key == 'l' || key == KEY_RIGHT || is_enter(key))
		go_in(view, is_enter(key));
	else if (key == 'h' || key == KEY_LEFT || (key == KEY_ESCAPE && view->in_text))
		go_out(screen);
	else if (key == '\t')
		view->in_text = !view->in_text;
	else
		return false;
	return true;
}

static void act(struct screen *screen, int key)
{
	switch (key) {
	case ' ':
		toggle(screen);
		break;
	case 'a':
		toggle_all(screen->view.outline);
		break;
	case '/':
		if (read_pattern(screen))
			search(screen, 1);
		break;
	case 'n':
	case 'N':
		search(screen, key == 'n' ? 1 : -1);
		break;
	case 'z':
		screen->view.in_text = screen->zoomed = !screen->zoomed;
		break;
	case '?':
		show_help(screen);
		break;
	case 'b':
	case 'c':
		confirm_commit(screen, key == 'b' ? VERDICT_BRANCH : VERDICT_COMMIT);
		break;
	case 's':
	case 'q':
		decide(screen, key == 's' ? VERDICT_SHELL : VERDICT_KEEP);
		break;
	default:
		break;
	}
}

enum verdict screen_run(struct screen *screen)
{
	screen->decided = false;
	refresh();
	raw();
	curs_set(0);
	flushinp();
	while (!screen->decided) {
		screen->zoomed &= screen->view.in_text;
		draw_view(&screen->view, screen->zoomed);
		draw_footer(screen->message ? screen->message : FOOTER, screen->message != NULL);

		int key = read_key(screen);

		screen->message = NULL;
		if (!act_on_motion(screen, key))
			act(screen, key);
	}
	endwin();
	return screen->verdict;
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

struct screen *screen_open(struct outline *outline, FILE *out, bool color)
{
	/* Names are shown as UTF-8 here, as in the summary and the diff. */
	if (!setlocale(LC_CTYPE, "") || !text_equal(nl_langinfo(CODESET), "UTF-8"))
		setlocale(LC_CTYPE, "C.UTF-8");

	SCREEN *terminal = is_capable(fileno(out)) ? newterm(NULL, out, stdin) : NULL;

	if (!terminal)
		return NULL;

	struct screen *screen = mem_zeroed(1, sizeof(*screen));

	screen->terminal = terminal;
	view_begin(&screen->view, outline);
	noecho();
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_MILLISECONDS);
	if (color)
		draw_define_colors();
	return screen;
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	delscreen(screen->terminal);
	view_cleanup(&screen->view);
	free(screen);
}
