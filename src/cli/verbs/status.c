/* ephemeral status */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/failure.h"
#include "cli/path_arguments.h"
#include "cli/pick_state.h"
#include "cli/ui/check.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "review/json/json.h"
#include "review/style.h"

/* The prompt or the shell's next line, the gap before it, and the command line above. */
enum {
	LINES_AROUND = 3
};

static struct summary_style style_for(const struct settings *settings, FILE *out)
{
	static const struct path_set no_paths;
	int fd = out == stdout ? STDOUT_FILENO : STDERR_FILENO;
	struct summary_style style = {
		.color = say_in_color(settings, fd), .unfolded = settings->all, .named = &no_paths};
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
		style.width = size.ws_col ? size.ws_col : 80;
		style.height = (size.ws_row > LINES_AROUND ? size.ws_row : 24) - LINES_AROUND;
	}
	return style;
}

int cli_summary(const struct settings *settings, const struct changes *changes, FILE *out,
		struct error *err)
{
	AUTO(selection) struct selection all = selection_new(changes, true);
	struct summary_style style = style_for(settings, out);

	summary_print(&all, &style, out);
	return failure_check(err);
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

static void print_check(const struct check_outcome *check, bool color)
{
	AUTO(bytes) struct bytes line = {0};

	bytes_add_text(&line, "Check: ");
	check_outcome_describe(&line, check);
	text_style_print(stdout, color, check->status ? TEXT_STYLE_WARNING : TEXT_STYLE_HEADER,
			 line.data);
	putchar('\n');
}

static int status_of_one(struct settings *settings, struct summary_style style, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};
	AUTO(selection) struct selection selection = {0};
	struct check_outcome check = {0};

	if (pick_state(&session, &store, settings, pick_first_word(settings),
		       settings->check ? FOR_REVIEWING : FOR_LOOKING, err) < 0 ||
	    (settings->check && check_is_possible(&session, err) < 0) ||
	    scan_changes(&changes, &session, err) < 0 ||
	    scan_select(&selection, &changes, settings, err) < 0)
		return -1;

	int status = settings->check ? check_run(&check, settings, &session, err) : 0;

	if (status != 0)
		return status;
	if (settings->json) {
		json_print(&selection, &check, settings->check, stdout);
		return 0;
	}
	style.named = &selection.named;
	if (check.has_run && style.height > 1)
		style.height--;
	summary_print(&selection, &style, stdout);
	if (check.has_run)
		print_check(&check, style.color);
	return failure_check(err);
}

int verb_status(struct settings *settings, struct error *err)
{
	struct summary_style style = style_for(settings, stdout);

	if (settings->check && !settings->check[strspn(settings->check, " \t\n")])
		return error_set(err, "--check needs a command");
	if (settings->check)
		check_catch_signals();

	int status = settings->operands.count > 1 ? cli_status_of_several(settings, &style, err)
						  : status_of_one(settings, style, err);

	if (!check_interruption())
		return status;
	/* The same Ctrl-C may have killed a git of ours, which is no news. */
	best_effort(failure_check(err));
	return check_interruption();
}
