/* ephemeral status */
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/failure.h"
#include "cli/path_arguments.h"
#include "cli/pick_state.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "review/json/json.h"
#include "review/summary/summary.h"

/* The prompt or the shell's next line, the gap before it, and the command line above. */
enum {
	LINES_AROUND = 3
};

static int print_summary(const struct settings *settings, const struct selection *selection,
			 const struct strings *named, FILE *out, struct error *err)
{
	int fd = out == stdout ? STDOUT_FILENO : STDERR_FILENO;
	struct summary_style style = {
		.color = say_in_color(settings, fd), .unfolded = settings->all, .named = named};
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
		style.width = size.ws_col ? size.ws_col : 80;
		style.height = (size.ws_row > LINES_AROUND ? size.ws_row : 24) - LINES_AROUND;
	}
	summary_print(selection, &style, out);
	return failure_check(err);
}

int cli_summary(const struct settings *settings, const struct changes *changes, FILE *out,
		struct error *err)
{
	AUTO(selection) struct selection all = selection_new(changes, true);

	return print_summary(settings, &all, &(struct strings){0}, out, err);
}

void cli_say_kept(const struct settings *settings, const struct session *session)
{
	AUTO(mem) char *as_branch = text_format("--branch %s", session->name);

	if (settings->quiet)
		return;
	say("session %s is kept", session->name);
	say_advice("look:    ", "diff", session->name, session->from ? "--base" : NULL);
	say_advice("take it: ", "commit", session->name, NULL);
	if (session->from)
		say_advice("branch:  ", "commit", session->name, as_branch);
	say_advice("drop it: ", "discard", session->name, NULL);
}

int verb_status(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};
	AUTO(selection) struct selection selection = {0};
	AUTO(strings) struct strings named = {0};

	if (pick_state(&session, &store, settings, pick_first_word(settings), FOR_LOOKING, err) <
		    0 ||
	    scan_changes(&changes, &session, err) < 0 ||
	    scan_select(&selection, &changes, settings, err) < 0)
		return -1;
	if (settings->json) {
		json_print(&selection, stdout);
		return 0;
	}
	path_arguments_find(settings, &changes, &named);
	return print_summary(settings, &selection, &named, stdout, err);
}
