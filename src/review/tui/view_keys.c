/* The keys that change only what is shown. */
#include <curses.h>

#include "base/escape.h"
#include "review/tui/draw.h"
#include "review/tui/keys.h"

enum {
	FAR = 1 << 30
};

static void go_in(struct view *view, bool may_close)
{
	struct topic *topic = view_topic(view);

	if (!view->in_text && outline_can_open(topic) && (may_close || !topic->open)) {
		view_fold(view, !topic->open);
		return;
	}
	view->in_text = true;
	if (view->sheet.is_folded) {
		topic->is_unfolded = true;
		view_reload(view);
	}
}

static void go_out(struct view *view)
{
	if (!view->in_text)
		view_fold(view, false);
	view->in_text = view->zoomed = false;
}

static void move_by_screen(struct view *view, int direction)
{
	if (view->in_text)
		view_scroll(view, direction * (long)view->height);
	else
		view_move(view, direction * (long)view->height);
}

bool keys_move(struct view *view, int key)
{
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
	else if (key == 'l' || key == KEY_RIGHT || dialog_is_enter(key))
		go_in(view, dialog_is_enter(key));
	else if (key == 'h' || key == KEY_LEFT || (key == KEY_ESCAPE && view->in_text))
		go_out(view);
	else if (key == '\t')
		view->in_text = !view->in_text;
	else
		return false;
	return true;
}

/* Escape or Ctrl-C ends a long search. Any other key waits its turn. */
static bool keep_searching(size_t done, size_t total)
{
	AUTO(mem) char *text = text_format("Searching: %zu%%  (Escape stops)", 100 * done / total);

	draw_footer(text);
	if (!dialog_has_key(0))
		return true;

	int key = getch();

	if (key != KEY_ESCAPE)
		ungetch(key);
	return key != KEY_ESCAPE && key != CONTROL('c');
}

static void search(struct dialog *dialog, int direction)
{
	if (!dialog->view->pattern)
		dialog_say(dialog, "Press / to search");
	else if (!view_search(dialog->view, direction, keep_searching))
		dialog_say(dialog, "Not found");
}

/* An empty pattern repeats the last. */
static void begin_search(struct dialog *dialog)
{
	AUTO(bytes) struct bytes typed = {0};

	if (!dialog_read_line(dialog, "/", &typed))
		return;
	if (typed.size > 0) {
		free(dialog->view->pattern);
		dialog->view->pattern = escape_text(typed.data);
	}
	search(dialog, 1);
}

static void step_context(struct hunk_rules *rules, bool more)
{
	static const size_t steps[] = {0, 1, USUAL_CONTEXT, 10, 30, 100, 1000000};
	size_t at = 0;

	while (steps[at] < rules->context)
		at++;
	if (more && at + 1 < LENGTH(steps))
		rules->context = steps[at + 1];
	else if (!more && at > 0)
		rules->context = steps[at - 1];
}

static void toggle_sides(struct dialog *dialog)
{
	struct view *view = dialog->view;
	bool is_narrow = view->strips.width < LEAST_FOR_SIDE_BY_SIDE;
	bool is_on = view->side_by_side && !view->form.page.words && !is_narrow;

	if (!is_on && COLS <= LEAST_FOR_SIDE_BY_SIDE) {
		dialog_say(dialog, "Side by side needs a window of more than 100 columns");
		return;
	}
	view->side_by_side = !is_on;
	view->form.page.words = WORD_FORM_NONE;
	if (is_narrow)
		view->in_text = view->zoomed = true;
}

static void toggle_only_new(struct dialog *dialog)
{
	struct view *view = dialog->view;
	bool is_wanted = !view->only_new;

	view->only_new = outline_show_only_new(view->outline, is_wanted);
	view->form.since_read = view->only_new;
	if (is_wanted && !view->only_new)
		dialog_say(dialog, "Nothing is new: you have read all the files");
}

static bool change_form(struct dialog *dialog, int key)
{
	struct sheet_form *form = &dialog->view->form;

	if (key == 'w')
		form->page.rules.ignores_space = !form->page.rules.ignores_space;
	else if (key == 'W')
		form->page.words = form->page.words ? WORD_FORM_NONE : WORD_FORM_PLAIN;
	else if (key == '+' || key == '=' || key == '-')
		step_context(&form->page.rules, key != '-');
	else if (key == 'd')
		form->since_read = !form->since_read;
	else if (key == 'v')
		toggle_sides(dialog);
	else if (key == 'o')
		toggle_only_new(dialog);
	else
		return false;
	return true;
}

bool keys_look(struct dialog *dialog, int key)
{
	struct view *view = dialog->view;

	if (key == '/')
		begin_search(dialog);
	else if (key == 'n' || key == 'N')
		search(dialog, key == 'n' ? 1 : -1);
	else if (key == 'z')
		view->in_text = view->zoomed = !view->zoomed;
	else if (change_form(dialog, key))
		view_reload(view);
	else
		return false;
	return true;
}
